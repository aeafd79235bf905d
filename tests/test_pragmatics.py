from itertools import islice, pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import logsigmoid

from lexpact.pragmatics.gradient import Networks, ascend
from lexpact.pragmatics.objectives import Objective, agents_at, alternate, value
from lexpact.pragmatics.rsa import Game

seeds, objectives = st.integers(0, 10_000), st.sampled_from(Objective)
alphas = st.sampled_from([0, 0.3, 1, 1.7, 4])
# Rows: "some", "all". Columns: some but not all, all.
SCALAR = torch.tensor([[1.0, 1.0], [0.0, 1.0]], dtype=torch.float64).log()


def random_game(seed, batch=3, utterances=5, meanings=4):
    torch.manual_seed(seed)
    lexicon = torch.rand(batch, utterances, meanings, dtype=torch.float64)
    false = torch.rand_like(lexicon) < 0.3
    false[:, 0] = False  # something can be said of every meaning
    costs, prior = torch.rand(batch, utterances).double(), torch.randn(batch, meanings).double()
    return Game.of(lexicon.masked_fill(false, 0).log(), costs, prior)


def assert_table(logs, expected):
    torch.testing.assert_close(logs.exp(), torch.tensor(expected, dtype=logs.dtype))


def test_some_implies_not_all():
    literal, first, second = islice(alternate(Game.of(SCALAR), 1, Objective.LEAST_EFFORT), 3)
    assert_table(literal.listener, [[1 / 2, 1 / 2], [0, 1]])
    assert_table(first.speaker, [[1, 1 / 3], [0, 2 / 3]])  # 1/2 against 1
    assert_table(first.listener, [[3 / 4, 1 / 4], [0, 1]])  # 1 against 1/3
    assert_table(second.speaker, [[1, 1 / 5], [0, 4 / 5]])  # 1/4 against 1
    assert_table(second.listener, [[5 / 6, 1 / 6], [0, 1]])


def test_alpha_costs_and_the_prior_enter_as_worked_by_hand():
    costs, prior = torch.tensor([1.0, 2.0]).double().log(), torch.tensor([3.0, 1.0]).double().log()
    agents = agents_at(Game.of(SCALAR, costs, prior), depth=1, alpha=2)
    assert_table(agents.speaker, [[1, 1 / 5], [0, 4 / 5]])  # (1/4)² against (1/2)²
    assert_table(agents.listener, [[15 / 16, 1 / 16], [0, 1]])  # 3/4 against 1/4 × 1/5


def test_the_rate_distortion_speaker_weighs_by_the_marginal():
    # The literal speaker says "some" 3/4 of the time: 3/4 × 1/2 against 1/4 × 1.
    agents = agents_at(Game.of(SCALAR), 1, 1, Objective.RATE_DISTORTION)
    assert_table(agents.speaker, [[1, 3 / 5], [0, 2 / 5]])


@given(seeds, alphas)
def test_the_objectives_equal_their_definitions(seed, alpha):
    game = random_game(seed, batch=1)
    agents = agents_at(game, 1, 1.3)
    speaker, prior = agents.speaker[0].exp(), game.prior[0, 0].exp()
    entropy = information = utility = 0.0
    for u, m in speaker.nonzero():
        joint = prior[m] * speaker[u, m]
        entropy -= joint * speaker[u, m].log()
        information += joint * (speaker[u, m] / (speaker[u] @ prior)).log()
        utility += joint * (agents.listener[0, u, m] - game.costs[0, u, 0])
    least_effort, rate_distortion = (value(game, agents, alpha, o).item() for o in Objective)
    assert least_effort == pytest.approx(float(entropy + alpha * utility))
    assert rate_distortion == pytest.approx(-float(information - alpha * utility), abs=1e-12)


@given(seeds, alphas, objectives)
def test_no_step_of_alternating_maximization_worsens_its_objective(seed, alpha, objective):
    game = random_game(seed)
    half_steps = []
    for before, after in pairwise(islice(alternate(game, alpha, objective), 10)):
        half_steps += [before, before._replace(speaker=after.speaker)]
    values = torch.stack([value(game, agents, alpha, objective) for agents in half_steps])
    assert (values.diff(dim=0) >= -1e-10).all()


@pytest.mark.parametrize("objective", Objective)
@pytest.mark.parametrize("alpha", [0.8, 1.5])
def test_gradient_ascent_approaches_alternating_maximization(objective, alpha):
    table = torch.tensor([[0.9, 0.6, 0.1], [0.1, 0.8, 0.3], [0.2, 0.1, 0.7], [0.5, 0.5, 0.5]])
    game = Game.of(table.log(), torch.tensor([0.1, 0.3, 0.2, 0.0]))
    start = {"table": table.logit()}
    steps = ascend(
        game, lambda p: logsigmoid(p["table"]), Networks(start, start), alpha, objective, 5
    )
    first, last = (value(game, a, alpha, objective).item() for a in islice(steps, 0, 1501, 1500))
    optimum = value(game, agents_at(game, 500, alpha, objective), alpha, objective).item()
    assert optimum - first > 0.05
    assert last == pytest.approx(optimum, abs=0.005)
    assert torch.equal(start["table"], table.logit())


@given(seeds, alphas, objectives)
def test_masked_padding_changes_nothing(seed, alpha, objective):
    torch.manual_seed(seed)
    lexicon, costs = torch.rand(2, 5, 4).log(), torch.rand(5)
    masks = {"utterance_mask": torch.arange(5) < 3, "meaning_mask": torch.arange(4) < 2}
    padded = agents_at(Game.of(lexicon, costs, **masks), 2, alpha, objective)
    alone = agents_at(Game.of(lexicon[1, :3, :2], costs[:3]), 2, alpha, objective)
    for whole, part in zip(padded, alone, strict=True):
        torch.testing.assert_close(whole[1, :3, :2], part)
        assert whole[:, 3:].isneginf().all() and whole[:, :, 2:].isneginf().all()


@pytest.mark.parametrize("objective", Objective)
@pytest.mark.parametrize("alpha", [0, 1, 3])
@pytest.mark.parametrize(
    "table",
    [[[0, 0], [1, 0.5]], [[0, 1], [0, 0.5]], [[0, 0], [0, 0]], [[0.3], [0], [0.9]]],
    ids=["zero row", "zero column", "all zero", "one object"],
)
def test_degenerate_lexicons_give_no_nan(table, alpha, objective):
    lexicon = torch.tensor(table, dtype=torch.float32).log().requires_grad_()
    game = Game.of(lexicon)
    agents = agents_at(game, 3, alpha, objective)
    total = value(game, agents, alpha, objective)
    total.backward()
    assert total.isfinite() and lexicon.grad.isfinite().all()
    sayable = lexicon.isfinite()
    torch.testing.assert_close(agents.listener.exp().sum(1), sayable.any(1).float())
    torch.testing.assert_close(agents.speaker.exp().sum(0), sayable.any(0).float())


def test_a_negative_alpha_is_refused():
    with pytest.raises(ValueError, match="alpha"):
        agents_at(Game.of(SCALAR), 1, alpha=-1)
