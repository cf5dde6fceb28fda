"""A PyTorch classifier that stops early. benchmap seeds PyTorch and gives it one thread before each fit."""

from copy import deepcopy
from typing import Self

import numpy as np
import torch
from torch import nn


class SmallNetwork:
    def __init__(self, width: int = 64, rate: float = 0.003, dropout: float = 0.1) -> None:
        self.width, self.rate, self.dropout = width, rate, dropout

    def fit(self, X: np.ndarray, y: np.ndarray, X_val: np.ndarray, y_val: np.ndarray) -> Self:
        """Train for up to 100 epochs, and keep the one with the least loss on the validation set."""
        features, labels, held_features, held_labels = map(torch.from_numpy, (X, y, X_val, y_val))
        network = nn.Sequential(
            nn.Linear(X.shape[1], self.width),
            nn.ReLU(),
            nn.Dropout(self.dropout),
            nn.Linear(self.width, y.max() + 1),
        )
        optimiser, least = torch.optim.Adam(network.parameters(), self.rate), np.inf
        for epoch in range(1, 101):
            network.train()
            for batch in torch.randperm(len(labels)).split(128):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network(features[batch]), labels[batch]).backward()
                optimiser.step()
            with torch.no_grad():
                loss = nn.functional.cross_entropy(network.eval()(held_features), held_labels).item()
            if loss < least:
                least, self.network_, self.best_iteration_ = loss, deepcopy(network), epoch
            elif epoch > self.best_iteration_ + 10:
                break
        return self

    @torch.no_grad()
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.network_(torch.from_numpy(X)).softmax(dim=1).numpy()

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)
