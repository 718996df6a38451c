"""A small LSTM classifier. It needs the `lstm` extra."""

from typing import Self

import numpy as np
import torch

from twin_runtime.domain.history import Bools, Floats, Ints

_UNITS = 16
_EPOCHS = 60


class LstmClassifier:
    """Two classes, from (rows, steps, columns)."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, x: Floats, classes: Ints) -> Self:
        torch.set_num_threads(1)
        self.memory_ = torch.nn.LSTM(x.shape[2], _UNITS, batch_first=True)
        self.head_ = torch.nn.Linear(_UNITS, 1)
        parameters = [*self.memory_.parameters(), *self.head_.parameters()]
        # Its own generator, because tasks in other threads share the global one.
        generator = torch.Generator().manual_seed(self.seed)
        for parameter in parameters:
            torch.nn.init.uniform_(parameter, -(_UNITS**-0.5), _UNITS**-0.5, generator)
        optimiser = torch.optim.Adam(parameters, lr=0.01)
        wanted = torch.tensor(classes, dtype=torch.float32)
        for _ in range(_EPOCHS):
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(self._logits(x), wanted).backward()
            optimiser.step()
        return self

    def predict(self, x: Floats) -> Bools:
        with torch.no_grad():
            return np.asarray(self._logits(x).numpy() > 0)

    def _logits(self, x: Floats) -> torch.Tensor:
        states, _ = self.memory_(torch.tensor(x, dtype=torch.float32))
        return self.head_(states[:, -1])[:, 0]
