"""300 samples at concurrency 64, against a limit of 20 requests a second that no header tells of; and a nearly
spent allowance of tokens that refills steadily, as Groq's do.

python -m tests.benchmarks.pacing
"""

from tests.benchmarks.rig import ANSWER, run_noise, scratch, serving, write_samples
from tests.support.scripts import Bucket, Window, faulty, groq_bucket, limited

LIMITS = {
    "token bucket of 20": lambda: Bucket(20, 20),
    "token bucket of 2": lambda: Bucket(20, 2),
    "sliding second": lambda: Window(20),
    "fixed second": lambda: Window(20, fixed=True),
}


def main():
    with scratch() as folder:
        samples = write_samples(folder / "samples.jsonl", 300)
        for name, limit in LIMITS.items():
            with serving(limited(lambda _: ANSWER, limit())) as calls:
                wall = run_noise(folder, samples).wall
                times = calls()
            span = times[-1] - times[0]
            print(f"{name:20} {span:5.1f} s ({span / 15:.2f}x 15 s), command {wall:.1f} s, {len(times) - 300} refusals")
        with serving(groq_bucket(lambda _: ANSWER, 8000, 1000, 400, 1100)) as calls:
            run_noise(folder, samples, "--limit", "20")
            times, ideal = calls(), (20 * 1100 - 400) / 1000
            span = times[-1] - times[0]
            print(f"refilling tokens     {span:5.1f} s ({span / ideal:.2f}x {ideal} s), {len(times) - 20} refusals")
        with serving(faulty(lambda _: ANSWER, 0.2)) as calls:
            wall = run_noise(folder, samples).wall
            print(f"20% faulty replies: all 300 answered in {wall:.1f} s, with {len(calls()) - 300} retries")


if __name__ == "__main__":
    main()
