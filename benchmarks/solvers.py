"""Energy and CPU time of TRW-S and Fast-PD, beside toulbar2's. Prints Markdown tables.

python -m benchmarks.solvers [--time-limit SECONDS]

Needs the `benchmark` extra, and MYOTAG_DATA for all but the first table.
"""

import argparse
import os
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import myotag
from benchmarks.tables import print_header, print_row
from benchmarks.uai import read_uai
from myotag.mrf import SOLVERS, PairwiseModel, Solution, trws
from myotag.segmentation.energy import Energy
from myotag.segmentation.model import load_model
from myotag.segmentation.observing import observe
from myotag.segmentation.published import START_RADII_MM
from myotag.segmentation.search import FROM_AFAR, FROM_NEIGHBOUR, SOLVER_ITERATIONS, neighbourhood
from myotag.segmentation.shape.control_points import circles

# toulbar2 works in fixed point.
DECIMALS = 6
SYSTOLE = 5


def cpu_ms(work: Callable[[], object], number: int = 1) -> float:
    """The fastest of three timings, by the thread's clock: toulbar2's time limit coarsens the process's."""
    return 1e3 * min(timeit.repeat(work, timer=time.thread_time, repeat=3, number=number)) / number


def toulbar2(model: PairwiseModel, time_limit_s: int) -> tuple[Solution, bool, float]:
    """Its best labelling, whether it proved that optimal, and the search's CPU ms without building the model.

    Like the other solvers, it is told the energy of label 0 everywhere.
    """
    import pytoulbar2

    nodes, count = model.unary.shape
    labels = np.zeros(nodes, np.intp)
    network = pytoulbar2.CFN(resolution=DECIMALS)
    for node, costs in enumerate(model.unary):
        network.AddVariable(f"x{node}", range(count))
        network.AddFunction([node], costs.tolist())
    for edge, table in zip(model.edges, model.tables, strict=True):
        network.AddFunction(edge.tolist(), table.ravel().tolist())
    network.SetUB(model.energy(labels) + 1)
    start = time.thread_time()
    found = network.Solve(timeLimit=time_limit_s)
    elapsed_ms = 1e3 * (time.thread_time() - start)
    if found:
        labels = np.array(found[0])
    proved = bool(found) and network.GetDDualBound() >= found[1]
    return Solution(labels, model.energy(labels), None), proved, elapsed_ms


def compare(
    models: Sequence[PairwiseModel],
    *,
    names: Sequence[str] | None = None,
    iterations: int = 1000,
    time_limit_s: int = 5,
) -> None:
    """Print a row for each model: both solvers' energy and time, and toulbar2's within its time limit."""
    columns = [f"{solver} {measure}" for solver in [*SOLVERS, "toulbar2"] for measure in ("energy", "ms")]
    print_header("model", "trws bound", *columns, "proved")
    for name, model in zip(names or range(len(models)), models, strict=True):
        cells = [f"{trws(model, iterations=iterations).lower_bound:.3f}"]
        for solve in SOLVERS.values():
            run = partial(solve, model, iterations=iterations)
            cells += [f"{run().energy:.3f}", f"{cpu_ms(run):.2f}"]
        solution, proved, elapsed_ms = toulbar2(model, time_limit_s)
        print_row(name, *cells, f"{solution.energy:.3f}", f"{elapsed_ms:.0f}", "yes" if proved else "no")


def time_dense_graphs() -> None:
    """Print the cost of a call on the size of graph that segmentation solves, with random float32 costs."""
    rng = np.random.default_rng(0)
    edges = np.transpose(np.triu_indices(40, 1)).astype(np.int32)
    counts = (1, 2, 5)
    print_header("solver", "labels", *[f"ms for {count}" for count in counts])
    for name, solve in SOLVERS.items():
        for labels in (8, 16):
            unary = rng.random((40, labels), np.float32)
            model = PairwiseModel(unary, edges, rng.random((len(edges), labels, labels), np.float32))
            times = [cpu_ms(partial(solve, model, iterations=count), number=50) for count in counts]
            print_row(name, labels, *[f"{ms:.3f}" for ms in times])


def own_energies(data: Path) -> dict[str, PairwiseModel]:
    """First rounds of the paper's search on three real slices: from the circles, and from a neighbour."""
    model, energies = load_model("paper"), {}
    for folder in ("0051", "0054", "0057"):
        study = myotag.load(data / "tagged" / "amrg" / "short-axis" / folder)
        [part], [found] = study.slices, myotag.segment(study, model=model).slices
        before = found.contours[SYSTOLE - 1]
        [evidence] = observe(part, found.tags, model.source, before.center, [SYSTOLE])
        for name, start, schedule in (
            ("circles", circles(before.center, *START_RADII_MM), FROM_AFAR),
            ("neighbour", before, FROM_NEIGHBOUR),
        ):
            candidates = start.points[:, None] + schedule.steps_mm[0] * neighbourhood(schedule.labels)
            energies[f"{folder}, {name}"] = Energy(evidence, model.prior, model.weights).model(candidates)
    return energies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-limit", type=int, default=5, help="toulbar2's CPU seconds for each model")
    time_limit_s = parser.parse_args().time_limit
    time_dense_graphs()
    print()
    if not os.environ.get("MYOTAG_DATA"):
        print("MYOTAG_DATA is not set, so the other tables are skipped.")
        return
    data = Path(os.environ["MYOTAG_DATA"])
    energies = own_energies(data)
    compare([*energies.values()], names=[*energies], iterations=SOLVER_ITERATIONS, time_limit_s=time_limit_s)
    print()
    paths = sorted((data / "mrf").glob("*.uai"))
    names = [path.name.split(".")[0] for path in paths]
    compare([read_uai(path) for path in paths], names=names, time_limit_s=time_limit_s)


if __name__ == "__main__":
    main()
