// Steps through each trace. All that it shows is in the page already.
"use strict";

function add(parent, tag, className, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.className = className;
  child.textContent = text;
  return child;
}

function makeStepper(trace) {
  const steps = [...trace.querySelectorAll(".step")];
  const panel = add(trace, "div", "panel");
  const controls = add(panel, "div", "controls");
  const back = add(controls, "button", "back", "Back");
  const next = add(controls, "button", "next", "Next");
  const position = add(controls, "output", "position");
  trace.before(add(trace, "p", "quiet",
    "Click a step, or press \u2190 \u2192 or k j, to see what each CPU holds. Home and End then work too."));
  const cards = add(panel, "div", "cards");
  let current = 0;

  function show(index) {
    steps[current].removeAttribute("aria-current");
    current = Math.max(0, Math.min(steps.length - 1, index));
    steps[current].setAttribute("aria-current", "step");
    position.textContent = `After step ${current + 1} of ${steps.length}`;

    // A step holds only the cards that it changed.
    const latest = new Map();
    for (const step of steps.slice(0, current + 1)) {
      for (const card of step.querySelectorAll(".card")) latest.set(card.dataset.cpu, card);
    }
    cards.replaceChildren();
    for (const card of latest.values()) {
      const copy = cards.appendChild(card.cloneNode(true));
      copy.classList.toggle("changed", steps[current].contains(card));
    }
    trace.style.setProperty("--panel-height", `${panel.offsetHeight + 16}px`);
  }

  function move(by) {
    trace.classList.add("engaged");
    show(current + by);
    steps[current].scrollIntoView({ block: "nearest" });
  }

  back.addEventListener("click", () => move(-1));
  next.addEventListener("click", () => move(1));
  steps.forEach((step, index) => step.addEventListener("click", () => move(index - current)));
  trace.classList.add("stepping");
  show(0);
  return { trace, move };
}

const steppers = [...document.querySelectorAll(".trace")].map(makeStepper);
const anywhere = { ArrowLeft: -1, k: -1, ArrowRight: 1, j: 1 };
// Elsewhere these keys scroll the page.
const withFocus = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity };

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const focused = steppers.find(({ trace }) => trace.contains(document.activeElement));
  const stepper = focused ?? steppers.find(({ trace }) => trace.getBoundingClientRect().bottom > 0);
  const by = anywhere[event.key] ?? (focused && withFocus[event.key]);
  if (!stepper || !by) return;
  event.preventDefault();
  stepper.trace.focus({ preventScroll: true });
  stepper.move(by);
});
