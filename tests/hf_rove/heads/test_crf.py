import itertools

import numpy as np
import pytest
import torch

from hf_rove.heads.calibration import calibration_error
from hf_rove.heads.crf import Crf
from hf_rove.heads.scheme import Scheme

LABELS = ["O", "B-A", "I-A", "B-B", "I-B"]
STARTS = np.array([0, 4, 4, 5])


@pytest.fixture
def crf():
    torch.manual_seed(0)
    crf = Crf(Scheme(LABELS))
    torch.nn.init.normal_(crf.transitions)
    return crf


def paths(crf, emissions):
    """Every BILOU sequence that is well formed, and its score."""
    roles, kinds, edge = crf.scheme.roles, crf.scheme.kinds, emissions.shape[1]

    def well_formed(path):
        opened = None
        for state in path:
            if opened != (kinds[state] if roles[state] in "IL" else None):
                return False
            opened = kinds[state] if roles[state] in "BI" else None
        return opened is None

    found = list(filter(well_formed, itertools.product(range(edge), repeat=len(emissions))))
    scores = [
        emissions[range(len(path)), path].sum()
        + crf.transitions[[edge, *path], [*path, edge]].sum()
        for path in found
    ]
    return np.array(found), torch.stack(scores)


@pytest.mark.parametrize("labels", [[1, 2, 1, 0, 3], [-100, 4, -100, 0, -100], [-100] * 5])
def test_loss_and_gradients_match_enumeration(crf, labels):
    emissions, labels = torch.randn(5, 9, requires_grad=True), np.array(labels)
    expected = []
    for text in (slice(0, 4), slice(4, 5)):
        found, scores = paths(crf, emissions[text])
        agrees = ((crf.scheme.labels[found] == labels[text]) | (labels[text] < 0)).all(1)
        expected.append(scores.logsumexp(0) - scores[agrees].logsumexp(0))
    losses = crf(emissions, STARTS, crf.scheme.allowed(labels))
    torch.testing.assert_close(losses, torch.stack([expected[0], torch.tensor(0.0), expected[1]]))

    def derivatives(loss):
        first = torch.autograd.grad(loss, [emissions, crf.transitions], create_graph=True)
        return *first, *torch.autograd.grad(first[0].square().sum(), [emissions, crf.transitions])

    torch.testing.assert_close(derivatives(losses.sum()), derivatives(sum(expected)))


@pytest.mark.parametrize("seed", range(6))
def test_the_path_and_its_confidences_match_enumeration(crf, seed):
    emissions = 2 * torch.randn(4, 9, generator=torch.Generator().manual_seed(seed))
    found, scores = paths(crf, emissions)
    decoded = crf.decode(emissions, np.array([0, 4]))
    assert decoded.path.tolist() == found[scores.argmax()].tolist()
    for first, end, _, confidence in zip(*crf.entities(decoded), strict=True):
        holds = (found[:, first:end] == decoded.path[first:end]).all(1)
        assert confidence == pytest.approx(scores.softmax(0)[holds].sum().item(), abs=1e-5)


def test_no_emissions_can_force_an_invalid_sequence(crf):
    emissions = 50 * torch.randn(3000, 9)
    emissions[:, np.isin(crf.scheme.roles, ["I", "L"])] += 100
    path = crf.decode(emissions, np.arange(0, 3001, 6)).path
    for tags in np.array(LABELS)[crf.scheme.labels[path]].reshape(-1, 6):
        for before, tag in itertools.pairwise(["O", *tags]):
            assert tag[0] != "I" or before[2:] == tag[2:]


def test_invalid_labels_are_refused(crf):
    with pytest.raises(ValueError, match="not a valid sequence"):
        crf(torch.zeros(5, 9), STARTS, crf.scheme.allowed(np.array([0, 2, 0, 0, 0])))


def test_calibration_error():
    confidences, right = np.array([0.95, 0.95, 0.25, 0.25]), np.array([1, 0, 0, 0])
    assert calibration_error(confidences, right) == pytest.approx((0.45 + 0.25) / 2)
