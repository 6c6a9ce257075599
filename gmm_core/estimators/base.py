"""What the scikit-learn-style classes share: their parameters, their tags, and the checks on their input."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from gmm_core.errors import InputError
from gmm_core.estimators.inputs import as_matrix, as_weights, check_count, check_fittable, column_names


class NotFittedError(InputError, AttributeError):
    """It has the same bases as scikit-learn's error of this name."""


@dataclass(eq=False)
class Estimator:
    _kind: ClassVar[str] = "outlier_detector"  # scikit-learn's estimator type

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is there to be imported."""
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(allow_nan=True)
        return Tags(estimator_type=self._kind, target_tags=TargetTags(required=False), input_tags=inputs)

    def _take(self, X: Any, sample_weight: Any, k: int) -> tuple[np.ndarray, np.ndarray | None]:
        """Check the rows to fit, and remember their columns."""
        values = as_matrix(X)
        weights = as_weights(sample_weight, len(values))
        check_fittable(values, weights, check_count("The number of components", k))
        self._remember(values.shape[1], column_names(X))
        return values, weights

    def _remember(self, width: int, names: np.ndarray | None) -> None:
        self.n_features_in_, self.feature_names_in_ = width, names

    def _rows(self, X: Any) -> np.ndarray:
        """Check other rows against the fitted ones."""
        name = type(self).__name__
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"This {name} is not fitted yet. Call fit first.")
        values = as_matrix(X, self.feature_names_in_)
        if values.shape[1] != self.n_features_in_:  # in the words that scikit-learn's checks look for
            fault = (
                f"X has {values.shape[1]} features, but {name} is expecting {self.n_features_in_} features as input."
            )
            raise InputError(f"{fault} Reshape your data to rows by columns." if np.ndim(X) == 1 else fault)
        return values
