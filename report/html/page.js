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
  const controls = add(trace, "div", "controls");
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
    trace.style.setProperty("--panel-height", `${panel.offsetHeight + controls.offsetHeight + 16}px`);
  }

  function goTo(index) {
    activate(stepper);
    trace.classList.add("engaged");
    show(index);
    steps[current].scrollIntoView({ block: "nearest" });
  }

  // A fresh trace shows its violation, and going on from there begins at the top.
  const move = (by) => goTo(by === 1 && !trace.classList.contains("engaged") ? 0 : current + by);
  const stepper = { trace, steps, goTo, move };
  back.addEventListener("click", () => move(-1));
  next.addEventListener("click", () => move(1));
  steps.forEach((step, index) => step.addEventListener("click", (event) => {
    if (!event.target.closest("a")) goTo(index);
  }));
  trace.classList.add("stepping");
  show(steps.length - 1);
  return stepper;
}

// The one that the buttons and keys are for.
let active;

function activate(stepper) {
  active?.trace.classList.remove("active");
  active = stepper;
  active?.trace.classList.add("active");
}

function followScrolling() {
  const open = steppers.filter(({ trace }) => !trace.closest("details:not([open])"));
  const inView = open.filter(({ trace }) => {
    const { top, bottom } = trace.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
  if (!inView.includes(active)) activate(inView[0] ?? (open.includes(active) ? active : open[0]));
}

const steppers = [...document.querySelectorAll(".trace")].map(makeStepper);
followScrolling();
addEventListener("scroll", followScrolling);
for (const finding of document.querySelectorAll(".finding")) {
  finding.addEventListener("toggle", () => {
    if (finding.open) activate(steppers.find(({ trace }) => finding.contains(trace)));
    else followScrolling();
  });
}
for (const link of document.querySelectorAll("a.cite")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const step = document.getElementById(link.hash.slice(1));
    const stepper = steppers.find(({ steps }) => steps.includes(step));
    stepper.goTo(stepper.steps.indexOf(step));
  });
}

const anywhere = { ArrowLeft: -1, k: -1, ArrowRight: 1, j: 1 };
// Elsewhere these keys scroll the page.
const withFocus = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity };

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const hasFocus = active?.trace.contains(document.activeElement);
  const by = anywhere[event.key] ?? (hasFocus && withFocus[event.key]);
  if (!active || !by) return;
  event.preventDefault();
  active.trace.focus({ preventScroll: true });
  active.move(by);
});
