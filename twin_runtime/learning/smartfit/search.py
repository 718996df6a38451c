"""The model search: Bayesian optimisation over Table 1, then the greedy feature count."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from twin_runtime.learning.smartfit import ecoc, learners
from twin_runtime.learning.smartfit.validation import Settings

if TYPE_CHECKING:
    from optuna import Trial

TRIALS = 30


def search(
    classifier: str,
    error: Callable[[Settings, int], float],
    rows: int,
    classes: int,
    features: int,
    trials: int = TRIALS,
    seed: int = 0,
) -> tuple[dict[str, Any], int]:
    """The settings, and then the fewest leading features, with the lowest `error`."""
    import optuna  # A process that only forecasts never needs it.

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=max(trials // 3, 4), seed=seed)
    study = optuna.create_study(sampler=sampler)
    study.optimize(
        lambda trial: error(_suggest(trial, classifier, rows, classes), features), trials
    )
    best = study.best_params
    return best, min(range(1, features + 1), key=lambda count: error(best, count))


def _suggest(trial: "Trial", classifier: str, rows: int, classes: int) -> Settings:
    if classifier != "knn":
        trial.suggest_categorical("design", ecoc.affordable_designs(classes))
    if classifier.startswith("knn"):
        trial.suggest_int("k", 1, max(rows // 2, 1), log=True)
        return trial.params
    kernel = trial.suggest_categorical("kernel", learners.KERNELS)
    if kernel == "poly":
        trial.suggest_int("order", 2, 6)
    if kernel == "rbf":
        trial.suggest_float("scale", 1e-3, 1e3, log=True)
    return trial.params
