"""What the commands do for each kind of label: one class for each, behind one lookup."""

from dataeff_own_data.applying.problems.classification import Classification
from dataeff_own_data.applying.problems.problem import Problem
from dataeff_own_data.applying.problems.regression import Regression
from dataeff_own_data.applying.problems.tagging import Tagging

PROBLEMS: dict[str, type[Problem]] = {
    problem.target: problem for problem in (Classification, Regression, Tagging)
}
