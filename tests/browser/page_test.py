"""The pages of --html, as a reader meets them in Chromium."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

TUTORIAL = str(Path(__file__).parents[2] / "examples/tutorial")
LATE_MASK = ["riscv-icache", "--variant", "late-mask", "--memory", "sc"]
MARKUP = "</script></pre><img src=planted.png><b id=planted>&amp;"

# CPU 1 takes the IPI, but flushes before CPU 0's store has left its buffer.
UNFENCED = """#include <flushproof.h>
void *root; fp_pte_t *slot; int done;
void fp_setup(void) {
  root = fp_alloc_table("root");
  slot = fp_map(root, 0x1000, fp_alloc_page(NAME), FP_READ);
}
static void flush(void *unused) { fp_flush_tlb(0, 0x1000, 0); done = 1; }
void fp_main(unsigned int cpu) {
  if (cpu != SENDER) { fp_load_root(root, 0, 0); fp_enter_user(root); return; }
  fp_retire(root, 0x1000);
  *slot = 0;
  fp_send_ipi(!SENDER, flush, NULL); // %s
  while (!READ_ONCE(done)) {}
  fp_promise(root);
}
""" % MARKUP

BROADCASTS = """#include <flushproof.h>
void fp_main(unsigned int cpu) {
  if (cpu) return;
  fp_flush_icache(FP_BROADCAST);
  fp_flush_wait();
  fp_assert(0);
}
"""


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                     "disable-background-networking", "disable-component-update",
                     "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
                     "window-size=1280,800"):
            options.add_argument("--" + flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def open(self, *arguments, exit=1, scheme="light", scripts=True):
        """Runs flushproof, loads its page, and gives what it printed."""
        page = self.folder / "page.html"
        run = subprocess.run([os.environ["FLUSHPROOF"], *arguments, "--html", page],
                             cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, exit, run.stderr)
        self.browser.get("about:blank")
        self.browser.get_log("performance")
        self.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia",
            {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.browser.get(page.as_uri())
        events = [json.loads(row["message"])["message"] for row in self.browser.get_log("performance")]
        requested = [event["params"]["request"]["url"] for event in events
                     if event["method"] == "Network.requestWillBeSent"]
        self.assertEqual(requested, [page.as_uri()])
        return run.stdout

    def open_unfenced(self, sender=0, name="data", **how):
        (self.folder / "unfenced.c").write_text(UNFENCED)
        return self.open("check", "unfenced.c", "-D", f"SENDER={sender}", "-D", f'NAME="{name}"', **how)

    def tearDown(self):
        self.keep_picture()
        self.assertEqual(self.browser.get_log("browser"), [])

    def keep_picture(self, suffix=""):
        if folder := os.environ.get("SCREENSHOTS"):
            self.browser.save_screenshot(f"{folder}/{self._testMethodName}{suffix}.png")

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def click(self, element):
        """The driver would not scroll it out from behind the buttons."""
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def current(self):
        return int(self.texts(".step[aria-current] .number")[0])

    def step(self, words):
        return next(step for step in self.all(".step .what") if words in step.text)

    def held(self, cpu, title):
        card = f".panel .card[data-cpu='{cpu}']"
        return dict(zip(self.texts(card + " dt"), self.texts(card + " dd")))[title]

    def is_in_view(self, element):
        return self.browser.execute_script("""
            const { top, bottom, left, right } = arguments[0].getBoundingClientRect();
            return top >= -1 && bottom <= innerHeight && left >= 0 && right <= innerWidth;""", element)

    def test_a_fresh_page_shows_the_violation_and_links_its_steps(self):
        self.open("check", *LATE_MASK)
        self.assertEqual(self.current(), len(self.all(".step")))
        self.assertIn("(dead)", self.held(1, "Icache"))
        for link in self.all(".diagnosis a"):
            self.browser.execute_script("arguments[0].click()", link)
            self.assertEqual(self.current(), int(link.text))
            self.assertTrue(self.is_in_view(self.all(".step[aria-current]")[0]))
        self.assertGreater(len(self.all(".diagnosis a")), 3)

    def test_the_buttons_stay_under_the_mouse(self):
        self.open("check", *LATE_MASK)
        webdriver.ActionChains(self.browser).move_to_element(self.all(".next")[0]).perform()
        for expected in range(1, len(self.all(".step")) + 1):
            webdriver.ActionChains(self.browser).click().perform()
            self.assertEqual(self.current(), expected)

    def test_the_buffer_holds_only_what_a_row_marks_and_an_old_value_stands_out(self):
        self.open("check", "riscv-icache")
        self.assertEqual([text.endswith("(OLD value)") for text in self.texts("main > .trace .reordered")], [True])
        for _ in self.all("main > .trace .step"):
            self.press(Keys.RIGHT)
            self.assertEqual({each for each in self.texts("main > .trace .panel dd") if " = " in each or "new code" in each}, set())

    def test_every_finding_opens_to_its_own_trace(self):
        self.open("check", "riscv-icache")
        self.assertEqual(len(self.all(".finding")), 2)
        self.click(self.all(".finding > summary")[1])
        self.click(self.all(".finding .step")[-1])
        self.assertRegex(self.texts(".finding[open] .reordered")[0], r"\((BUFFERED|OLD value)\)$")
        self.assertEqual([each.is_displayed() for each in self.all(".next")], [False, False, True])

    def test_races_are_listed_with_their_verdicts(self):
        (self.folder / "races.c").write_text(
            '#include <flushproof.h>\nint bad;\nvoid fp_setup(void) { if (!(bad = fp_race("bad"))) fp_assume(fp_race("good")); }\n'
            "void fp_main(unsigned int cpu) { fp_assert(!bad); }\n")
        self.open("check", "races.c")
        self.click(self.all(".races summary")[0])
        self.assertEqual(self.texts(".races li"), ["violated bad", "holds good"])

    def test_a_trace_has_the_text_reports_steps_in_a_lane_per_cpu(self):
        printed = self.open("check", *LATE_MASK)
        self.assertIn("violated: stale-icache", self.texts(".verdicts")[0])
        rows = re.findall(r"^ ?(\d+)( +):\d+ (.*)$", printed, re.MULTILINE)
        self.assertEqual([row[0] for row in rows], self.texts(".number"))
        second_lane = self.all(".heads b")[1].rect["x"]
        for (_, indent, words), event in zip(rows, self.all(".what")):
            self.assertTrue(event.text.startswith(words), event.text)
            self.assertEqual(event.rect["x"] > second_lane, len(indent) > 10, words)
        self.assertIn("cpumask_set_cpu", self.texts(".diff .added")[0])

    def test_keys_and_buttons_step_through_the_trace(self):
        self.open("check", *LATE_MASK)
        last = len(self.all(".step"))
        for key, expected in ((Keys.RIGHT, 1), (Keys.LEFT, 1), (Keys.RIGHT, 2), ("j", 3), ("k", 2), (Keys.DOWN, 3),
                              (Keys.HOME, 1), (Keys.END, last), (Keys.RIGHT, last)):
            self.press(key)
            self.assertEqual(self.current(), expected)
        row, panel = (self.browser.execute_script("return arguments[0].getBoundingClientRect()", part)
                      for part in (self.all(".step")[-1], self.all(".panel")[0]))
        self.assertLessEqual(row["bottom"], panel["top"] + 1)
        self.all(".back")[0].click()
        self.assertEqual(self.current(), last - 1)

    def test_the_icache_follows_the_steps_in_both_directions(self):
        self.open("check", *LATE_MASK)
        self.press(Keys.RIGHT, Keys.END)
        self.assertEqual(self.held(1, "Icache"), 'old code of "text" (dead)')
        self.assertEqual(self.held(0, "Icache"), "none")
        self.step("writes new code").click()
        self.assertEqual(self.held(0, "Icache"), 'old code of "text" (retired)')
        self.press(Keys.LEFT)
        self.assertEqual(self.held(1, "Icache"), "none")

    def test_the_buffer_and_the_tlb_show_why_a_flush_came_too_early(self):
        self.open_unfenced()
        self.step("sends an IPI").click()
        self.assertRegex(self.held(0, "Buffer"), "^PTE of 0x1000 = ")
        self.assertEqual(self.held(1, "Pending"), "flush() from CPU 0")
        self.press(Keys.END)
        self.assertEqual(self.held(1, "TLB"), '0x1000 → "data" r-- (dead)')
        self.assertEqual(self.held(1, "Pending"), "none")

    def test_an_arrow_leads_from_the_sender_to_where_its_ipi_is_taken(self):
        for sender, direction in ((0, "right"), (1, "left")):
            self.open_unfenced(sender)
            self.keep_picture(direction)
            (arrow,) = (each.rect for each in self.all(f".arrow.taken.{direction}"))
            for words, y in (("sends an IPI", arrow["y"]), ("takes CPU", arrow["y"] + arrow["height"])):
                row = self.step(words).rect
                self.assertTrue(row["y"] <= y <= row["y"] + row["height"], words)
            left, right = (line.rect["x"] for line in self.all(".lifeline"))
            self.assertAlmostEqual(arrow["x"], left, delta=3)
            self.assertAlmostEqual(arrow["x"] + arrow["width"], right, delta=3)

    def test_an_ipi_that_is_never_taken_is_dashed(self):
        self.open("check", TUTORIAL, "--variant", "no-wait")
        self.assertEqual([each.value_of_css_property("border-top-style")
                          for each in self.all("main > .trace .arrow")], ["dashed"])

    def test_a_broadcast_has_an_arrow_to_each_other_cpu(self):
        (self.folder / "broadcasts.c").write_text(BROADCASTS)
        self.open("check", "broadcasts.c", "--arch", "arm64", "--cpus", "3")
        lanes = [each.rect["x"] for each in self.all(".lifeline")]
        self.assertEqual(len(set(lanes)), 3)
        (far,) = (each.rect for each in self.all(".arrow[title='CPU 0 to CPU 2']"))
        self.assertAlmostEqual(far["x"] + far["width"], lanes[2], delta=3)
        self.assertLessEqual({"CPU 0 to CPU 1", "CPU 0 to CPU 2"},
                             {each.get_attribute("title") for each in self.all(".arrow.taken")})

    def test_it_reads_without_javascript(self):
        self.open_unfenced(scripts=False)
        self.assertEqual(self.all(".panel"), [])
        self.assertTrue(self.all(".arrow")[0].is_displayed())
        self.assertNotIn("(dead)", self.texts(".steps")[0])
        self.all("summary")[-1].click()
        self.assertIn('0x1000 → "data" r-- (dead)', self.texts(".steps")[0])

    def test_all_text_has_contrast_in_light_and_dark(self):
        def luminance(colour):
            parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
            linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
            return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

        for scheme in ("light", "dark"):
            self.open("review", *LATE_MASK, scheme=scheme)
            self.keep_picture(scheme)
            self.press(Keys.RIGHT, Keys.END)
            paper = luminance(self.all("body")[0].value_of_css_property("background-color"))
            self.assertEqual(paper > 0.5, scheme == "light")
            for name, ink, ground in self.browser.execute_script("""
                const ground = (element) => {
                  const colour = getComputedStyle(element).backgroundColor;
                  return colour === "rgba(0, 0, 0, 0)" ? ground(element.parentElement) : colour;
                };
                return [...document.querySelectorAll("main *")].map(
                  (each) => [each.tagName + each.className, getComputedStyle(each).color, ground(each)]);
                """):
                darker, lighter = sorted((luminance(ink), luminance(ground)))
                self.assertGreaterEqual((lighter + 0.05) / (darker + 0.05), 4.5, (scheme, name))

    def test_a_narrow_screen_needs_no_sideways_scrolling(self):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        for command in ("check", "review"):
            self.open(command, *LATE_MASK)
            self.keep_picture(command)
            self.assertLessEqual(
                self.browser.execute_script("return document.documentElement.scrollWidth"), 390)
            for cell in self.all(".verdicts span, .costs td"):
                self.assertLessEqual(cell.rect["x"] + cell.rect["width"], 390, cell.text)
        self.press(Keys.RIGHT, Keys.END)

    def test_source_and_names_stay_text(self):
        self.open_unfenced(name=MARKUP)
        self.press(Keys.RIGHT, Keys.END)
        self.assertEqual(self.all("img, #planted"), [])
        self.assertIn(MARKUP, self.held(1, "TLB"))
        self.assertTrue(any(line.endswith(MARKUP) for line in self.texts(".event code")))

    def test_a_review_has_verdicts_costs_diff_and_reply(self):
        self.open("review", "riscv-icache", "--variant", "fenced", "--memory", "sc", exit=0)
        self.assertRegex(self.texts(".verdicts tr")[1], r"(?s)^sc\s+holds.*holds")
        self.assertEqual([line.strip("+ \t") for line in self.texts(".diff .added")], ["smp_mb();"] * 3)
        self.assertIn("flush_icache_mm()", self.texts(".costs")[0])
        before, after = self.texts(".costs mark")[:2]
        self.assertLess(int(before[0]), int(after[0]))
        self.assertIn("flushproof review riscv-icache", self.texts(".report")[0])
        self.assertEqual(self.all(".trace"), [])

    def test_each_patch_of_a_series_has_its_own_trace_and_keeps_its_text(self):
        start = "#include <flushproof.h>\nint x;\nvoid fp_main(unsigned int cpu) {\nx = 1;\n"
        (self.folder / "series.c").write_text(start + "x = 2;\n}\n")
        lines = ["x = 2;", f"fp_assert(!x); // {MARKUP}", "*(int *)0 = 1;"]
        (self.folder / "series.mbox").write_text("".join(
            f"From 0 Mon Sep 17 00:00:00 2001\nFrom: A <a@invalid>\n"
            f"Subject: [PATCH {number}/2] {number}{MARKUP}\n\n---\n--- a/series.c\n+++ b/series.c\n"
            f"@@ -4,3 +4,3 @@\n x = 1;\n-{lines[number - 1]}\n+{lines[number]}\n }}\n\n"
            for number in (1, 2)))
        self.open("review", "series.c", "--patch", "series.mbox", "--memory", "sc")
        self.assertEqual(self.all("img, #planted"), [])
        self.assertEqual([MARKUP in title for title in self.texts("h1")], [True, True])
        self.assertEqual(self.texts("nav li"), self.texts("h1"))
        self.assertIn(MARKUP, self.texts(".diff .added")[0])
        self.click(self.all("section > .trace .step")[-1])
        self.press(Keys.HOME, Keys.RIGHT)
        self.assertEqual(self.texts("section > .trace .step[aria-current] .number")[1], "2")
        self.assertEqual([each.is_displayed() for each in self.all("section > .trace .next")], [False, True])
        self.click(self.all("a[href='#reply-2']")[0])
        self.assertTrue(self.is_in_view(self.all("#reply-2")[0]))

    def test_a_proof_has_no_trace_and_says_what_it_assumed(self):
        self.open("check", TUTORIAL, exit=0)
        self.assertEqual(self.texts(".verdicts .good"), ["holds"])
        self.assertIn("No CPU can use a translation", " ".join(self.texts(".report")[0].split()))
        self.assertEqual(self.all(".trace"), [])


if __name__ == "__main__":
    unittest.main()
