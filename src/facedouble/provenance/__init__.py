"""The safeguards: a guard on what comes in, and a signed label on everything that goes out."""

from facedouble.provenance.delivery import Delivery
from facedouble.provenance.guard import Guard
from facedouble.provenance.label import check_signer, consent_hash, label
from facedouble.provenance.names import sidecar_for
from facedouble.provenance.status import LabelStatus, read_label

__all__ = ["Delivery", "Guard", "LabelStatus", "check_signer", "consent_hash", "label", "read_label", "sidecar_for"]
