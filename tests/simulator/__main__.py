"""Runs seeds until the count or the time is used up, and names each that breaks an invariant."""

import itertools
import random
import time

import click

from tests.simulator.repartitioning import simulate_move
from tests.simulator.simulation import Trouble, simulate


@click.command()
@click.option("--seed", type=int, help="The first seed. Unset, it is drawn at random.")
@click.option("--runs", type=int, help="How many seeds to run, at most.")
@click.option("--seconds", default=60.0, show_default=True, help="Start no run after this long.")
@click.option("--repartition", is_flag=True, help="Compare a ledger that is repartitioned with one that is not.")
def main(seed, runs, seconds, repartition):
    first = random.randrange(10**9) if seed is None else seed
    deadline = time.monotonic() + seconds
    done = 0
    failed = 0
    for each in itertools.islice(itertools.count(first), runs):
        trouble = Trouble.of_seed(each)
        try:
            violations = simulate_move(each) if repartition else simulate(each, trouble)
        except Exception:
            click.echo(f"seed {each} raised")
            raise
        done += 1
        if violations:
            failed += 1
            click.echo(f"seed {each}: {trouble}")
            for invariant, example in violations.items():
                click.echo(f"  {invariant}: {example}")
        if time.monotonic() > deadline:
            break
    click.echo(f"{failed} of {done} runs failed, from seed {first}. Repeat one with --seed SEED --runs 1.")
    raise SystemExit(bool(failed))


main()
