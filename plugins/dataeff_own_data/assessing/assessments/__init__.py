"""What `assess` runs and says for each kind of label: one class for each, behind one lookup."""

from dataeff_own_data.assessing.assessments.assessment import Assessment
from dataeff_own_data.assessing.assessments.of_classes import ClassAssessment
from dataeff_own_data.assessing.assessments.of_numbers import NumberAssessment
from dataeff_own_data.assessing.assessments.of_tags import TagAssessment

ASSESSMENTS: dict[str, type[Assessment]] = {
    "class": ClassAssessment,
    "number": NumberAssessment,
    "tags": TagAssessment,
}
