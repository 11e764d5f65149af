"""How soon plans at and beyond the limits get their answer. Each refusal should take under a second."""

import time

from brainless_console.render.summaries import plan_summary
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from tests.engine.plan.awkward import PLANS


def main():
    for name, (text, _) in PLANS.items():
        began, answer = time.process_time(), "valid"
        try:
            plan_summary(PlanFile(text).plan(), workers=1)
        except PlanError:
            answer = "refused"
        print(f"{name:26} {answer:8} {time.process_time() - began:5.2f} s")


if __name__ == "__main__":
    main()
