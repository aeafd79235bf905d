import math
import random
from dataclasses import replace
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import slow_model
from helpers import tiny_prior
from lexpact.agent.config import PRESETS
from lexpact.kinds import KindName
from lexpact.model.dense_update import dense_batch, dense_terms
from lexpact.model.descent import Descent, Task, UpdateConfig
from lexpact.model.objective import Draw, Example
from lexpact.model.prior import Prior
from lexpact.model.row_update import row_batch, row_terms
from lexpact.model.search import (
    Search,
    beam_search,
    beam_step,
    first_beam,
    greedy_captions,
    make_guide,
)
from lexpact.model.update import updated
from lexpact.prior_files import SHIPPED, read_prior

seeds = st.integers(0, 10_000)
DEFAULT = PRESETS["default"][KindName.PHOTO]
SMALL = DEFAULT.update


def random_example(draw, possible=1):
    tokens = tuple(draw.choices(range(1, 7), k=draw.randint(1, 5)))
    return Example(tokens, torch.randn(draw.randint(possible, 5), 4), possible)


def random_delta(prior, dense):
    if not dense:
        return {"tokens": torch.tensor([5, 0, 2]), "rows": 0.3 * torch.randn(3, 6)}
    return {name: 0.3 * torch.randn_like(weight) for name, weight in prior.weights.items()}


def random_batches(draw, rehearsals):
    examples = [random_example(draw, possible) for possible in (1, 1, 1, 2)]
    picks = draw.sample(range(9), draw.randint(1, 3))
    return draw.choices(examples, k=5), draw.choices(examples, k=rehearsals), picks


@given(seeds, st.integers(0, 4))
def test_each_loss_term_and_its_gradient_equal_the_slow_version(seed, rehearsals):
    prior, batches = tiny_prior(seed), random_batches(random.Random(seed), rehearsals)
    delta = {name: t.requires_grad_() for name, t in random_delta(prior, dense=True).items()}

    fast = dense_terms(prior.adapted(delta).weights, dense_batch(prior, Draw(*batches)))
    slow = slow_model.terms(prior, delta, *batches)

    assert [t.item() for t in fast] == pytest.approx([t.item() for t in slow], rel=1e-4, abs=1e-4)
    gradients = [torch.autograd.grad(sum(terms), list(delta.values())) for terms in (fast, slow)]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


@given(seeds, st.integers(1, 3))
def test_a_batch_of_row_updates_has_the_slow_versions_gradients(seed, sessions):
    prior, draw = tiny_prior(seed, vocabulary=11), random.Random(seed)
    deltas = [random_delta(prior, dense=False) if n else {} for n in range(sessions)]
    batches = [random_batches(draw, rehearsals=2 * n) for n in range(sessions)]
    batch, moved = row_batch(prior, deltas, [Draw(*each) for each in batches])
    change = (0.3 * torch.randn(sessions, max(map(len, moved)), 6)).requires_grad_()
    with torch.no_grad():
        for rows, tokens in zip(change, moved, strict=True):
            rows[len(tokens) :] = 0
    fast = row_terms(change, batch)

    for n, tokens in enumerate(moved):
        rows = [
            deltas[n].get("rows", torch.zeros(0, 6)),
            change[n, : len(tokens)] @ prior.whitening,
        ]
        places = [*deltas[n].get("tokens", []), *tokens]
        whole = {"tokens": torch.tensor(places), "rows": torch.cat(rows)}
        slow = slow_model.terms(prior, whole, *batches[n])
        for term in ("speaker", "listener", "rehearsal"):  # the KL's value is off by a constant
            expected = slow[fast._fields.index(term)].item()
            assert getattr(fast, term)[n].item() == pytest.approx(expected, rel=1e-3, abs=1e-3)
        losses = sum(term[n] for term in fast), sum(slow)
        gradients = [torch.autograd.grad(loss, change, retain_graph=True) for loss in losses]
        torch.testing.assert_close(*gradients, rtol=1e-2, atol=2e-3)


@given(seeds)
def test_a_row_update_is_the_same_in_a_batch_and_moves_only_its_tokens(seed):
    prior, draw = tiny_prior(seed, vocabulary=11), random.Random(seed)
    tasks = [
        Task(random_delta(prior, dense=False), [random_example(draw)], [random_example(draw)], n)
        for n in range(3)
    ]
    for task, delta in zip(tasks, updated(prior, SMALL, tasks), strict=True):
        torch.testing.assert_close(delta, updated(prior, SMALL, [task])[0], rtol=1e-3, atol=1e-3)
        before, after = (slow_model.merged(prior.weights, d)["output"] for d in (task.delta, delta))
        changed = set((before != after).any(1).nonzero()[:, 0].tolist())
        assert changed == {0, *task.trial[0].tokens, *task.rehearsed[0].tokens}


@given(seeds)
def test_log_likelihoods_equal_the_slow_version(seed):
    prior, utterances, features = tiny_prior(seed), [(3,), (1, 2, 6, 2), ()], torch.randn(3, 4)
    weights = slow_model.merged(prior.weights, {})
    slow = [[slow_model.probability(weights, row, u).log() for row in features] for u in utterances]
    fast = prior.decoder.log_likelihoods(utterances, features)
    torch.testing.assert_close(fast, torch.tensor(slow).float(), rtol=1e-4, atol=1e-4)


def test_the_kl_term_keeps_a_row_update_near_the_prior():
    prior, example = tiny_prior(0), random_example(random.Random(0))

    def divergence(weight):
        update, delta = replace(SMALL, kl=weight, kl_objects=9), {}
        for seed in range(8):
            (delta,) = updated(prior, update, [Task(delta, [example], [], seed)])
        return slow_model.terms(prior, delta, [], [], range(9))[2]

    assert divergence(SMALL.kl) < 0.8 * divergence(0)


def test_the_update_is_algorithm_1_with_appendix_b():
    prior, draw = tiny_prior(0), random.Random(0)
    new, old = random_example(draw), random_example(draw)
    start = random_delta(prior, dense=True)

    # With one phrase a trial and a pool smaller than 50, the draws leave nothing to chance.
    slow = {name: tensor.double().requires_grad_() for name, tensor in start.items()}
    adam = torch.optim.Adam(slow.values(), lr=0.0005)
    for _ in range(6):
        adam.zero_grad()
        speaker, listener, kl, rehearsal = slow_model.terms(prior, slow, [new], [old], range(9))
        (speaker + 0.1 * listener + 0.5 * kl + 0.3 * rehearsal).backward()
        adam.step()

    (fast,) = updated(prior, UpdateConfig(), [Task(start, [new], [old] * 48, seed=1)])
    for name, tensor in fast.items():
        torch.testing.assert_close(tensor, slow[name].detach().float(), rtol=0, atol=2e-5)
        assert (tensor - start[name]).abs().max() > 0.002


@pytest.mark.parametrize("kind", KindName)
def test_the_paper_preset_has_the_papers_numbers(kind):
    method = PRESETS["paper"][kind]
    assert method.update == UpdateConfig(True, 6, 0.0005, 8, 8, 50, 7, True, 1.0, 0.1, 0.5, 0.3)
    assert (method.search.width, method.rerank) == (50, None)
    assert method.decoder_only


@pytest.mark.parametrize("update", [UpdateConfig(), SMALL], ids=["dense", "rows"])
def test_an_update_that_diverges_is_dropped_and_spoils_no_other(update):
    prior, start = tiny_prior(0), random_delta(tiny_prior(0), update.dense)
    examples = Example((1,), torch.full((2, 4), torch.nan)), Example((1,), torch.randn(2, 4))
    poisoned, sound = updated(prior, update, [Task(start, [each], [], 0) for each in examples])
    assert poisoned is start and sound is not start


@given(seeds, st.sampled_from([0.0, 0.6, 1.0]), st.booleans())
def test_beam_search_finds_the_exhaustive_optimum(seed, exponent, forbid_repeats):
    prior, features = tiny_prior(seed, vocabulary=4), torch.randn(4)
    once_only = torch.tensor([False, forbid_repeats, False, False])
    weights = slow_model.merged(prior.weights, {})
    scores = {
        tokens: slow_model.probability(weights, features, tokens).log().item()
        / ((5 + n) / 6) ** exponent
        for n in range(1, 4)
        for tokens in product((1, 2, 3), repeat=n)
        if not (forbid_repeats and tokens.count(1) > 1)
    }
    best = sorted(scores, key=scores.get, reverse=True)[:3]

    found = beam_search(prior.decoder, features, Search(50, exponent, 3), 3, once_only)

    assert [hypothesis.tokens for hypothesis in found] == best
    assert [h.score for h in found] == pytest.approx([scores[tokens] for tokens in best], abs=1e-4)


def test_a_decoder_that_never_wants_to_stop_still_says_something():
    prior = tiny_prior(0)
    prior.weights["output_bias"][0] = -1e4
    free = torch.zeros(7, dtype=torch.bool)
    (found,) = beam_search(prior.decoder, torch.randn(4), Search(max_tokens=5), 1, free)
    assert len(found.tokens) == 5


@given(seeds)
def test_greedy_captions_take_the_likeliest_token_each_time(seed):
    prior = tiny_prior(seed)
    weights = slow_model.merged(prior.weights, {})
    captions = greedy_captions(prior.decoder, prior.pool_features[:3], max_tokens=6)
    for features, caption in zip(prior.pool_features, captions, strict=False):
        likeliest = [int(p.argmax()) for p in slow_model.distributions(weights, features, caption)]
        assert likeliest[:6] == [*caption, 0][:6]


def test_a_cached_utterance_gets_half_of_each_step():
    prior, features, name = tiny_prior(0), torch.randn(4), (5, 2, 6, 1)
    free, search = torch.zeros(7, dtype=torch.bool), Search(5, 0.0, 6)
    assert name not in [h.tokens for h in beam_search(prior.decoder, features, search, 5, free)]
    found = beam_search(prior.decoder, features, search, 5, free, cached=[name])
    score = {hypothesis.tokens: hypothesis.score for hypothesis in found}[name]
    assert 0.5**5 < math.exp(score) < 0.8**5


@pytest.fixture(scope="module")
def shipped():
    files = read_prior(SHIPPED / "photo")
    prior = Prior(files.tensors, torch.device("cpu"))
    return prior, torch.tensor(files.vocabulary.word_openers())


def test_the_quick_search_finds_nearly_what_the_exact_one_does(shipped):
    (prior, once_only), shared = shipped, 0
    for features in prior.pool_features[2000:2008]:
        exact, quick = (
            {
                h.tokens: h.score
                for h in beam_search(
                    prior.decoder, features, search, 50, once_only, sketch=prior.sketch
                )
            }
            for search in (Search(), DEFAULT.search)
        )
        both = exact.keys() & quick.keys()
        assert max(abs(exact[tokens] - quick[tokens]) for tokens in both) < 0.35
        shared += len(both)
    assert shared > 0.9 * 8 * 50


def test_bfloat16_gives_the_gradient_of_float32(shipped):
    prior, _ = shipped
    draw = Draw([Example(prior.pool_captions[0][:3], prior.pool_features[:2])], [], [5])
    batch, gradients = dense_batch(prior, draw), []
    for precision in (torch.float32, torch.bfloat16):
        weights = {name: w.clone().requires_grad_() for name, w in prior.weights.items()}
        terms = dense_terms(weights, batch._replace(features=batch.features.to(precision)))
        gradients.append(torch.autograd.grad(sum(terms), list(weights.values())))
    for exact, rough in zip(*gradients, strict=True):
        assert torch.cosine_similarity(exact.flatten(), rough.flatten(), dim=0) > 0.99


def test_a_whole_update_runs_in_bfloat16():
    example, deltas = random_example(random.Random(0)), []
    for precision in (torch.float32, torch.bfloat16):
        prior = tiny_prior(0)
        prior.precision = precision
        (delta,) = updated(prior, UpdateConfig(), [Task({}, [example], [], 0)])
        deltas.append(torch.cat([tensor.flatten() for tensor in delta.values()]))
    assert deltas[1].dtype == torch.float32 and torch.cosine_similarity(*deltas, dim=0) > 0.8


def as_one_graph(function):
    """`fullgraph` makes any break an error."""
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend="aot_eager")


@pytest.mark.parametrize("search", [Search(), DEFAULT.search], ids=["exact", "quick"])
def test_the_beam_step_traces_as_one_graph(shipped, search):
    prior, once_only = shipped
    decoder = prior.adapted({"tokens": torch.tensor([0, 9]), "rows": 0.1 * torch.randn(2, 512)})
    guide = make_guide(
        decoder, prior.pool_features[0], search, once_only, None, [(9, 8)], prior.sketch
    )
    beam = beam_step(guide, first_beam(guide, 5))
    torch.testing.assert_close(as_one_graph(beam_step)(guide, beam), beam_step(guide, beam))


@pytest.mark.parametrize("dense", [True, False], ids=["dense", "rows"])
def test_the_update_step_traces_as_one_graph(dense):
    prior = tiny_prior(0)
    draw = Draw(*random_batches(random.Random(0), 2))
    batch = dense_batch(prior, draw) if dense else row_batch(prior, [{}, {}], [draw, draw])[0]
    start = prior.weights if dense else {"change": torch.zeros(2, batch.start.shape[2] - 1, 6)}

    def step(descent, moving):
        descent.step(dense_terms(moving, batch) if dense else row_terms(moving["change"], batch))

    results = [{name: tensor.clone() for name, tensor in start.items()} for _ in range(2)]
    with torch._dynamo.config.patch(trace_autograd_ops=True):
        for run, moving in zip((step, as_one_graph(step)), results, strict=True):
            run(Descent(list(moving.values()), SMALL), moving)
    torch.testing.assert_close(*results)
    assert not any(map(torch.equal, results[1].values(), start.values()))
