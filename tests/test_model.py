import math
import random
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import slow_model
from helpers import tiny_prior
from lexpact.agent.lesson import KindName
from lexpact.agent.presets import PRESETS
from lexpact.model.decoder import Decoder, zero_delta
from lexpact.model.objective import Example, loss_terms
from lexpact.model.search import Search, beam_search, greedy_captions
from lexpact.model.update import Update, updated

seeds = st.integers(0, 10_000)


def random_example(draw, possible=1):
    tokens = tuple(draw.choices(range(1, 7), k=draw.randint(1, 5)))
    return Example(tokens, torch.randn(draw.randint(possible, 5), 4), possible)


def random_delta(prior, rank):
    zeros = zero_delta(prior.weights, rank)
    return {name: (0.3 * torch.randn_like(zero)).requires_grad_() for name, zero in zeros.items()}


@given(seeds, st.sampled_from([None, 2]), st.integers(0, 4))
def test_each_loss_term_and_its_gradient_equal_the_slow_version(seed, rank, rehearsals):
    prior, draw = tiny_prior(seed), random.Random(seed)
    delta = random_delta(prior, rank)
    examples = [random_example(draw, possible) for possible in (1, 1, 1, 2)]
    batches = draw.choices(examples, k=5), draw.choices(examples, k=rehearsals), [4, 0, 7]

    fast = loss_terms(Decoder(prior.weights, delta), prior, *batches)
    slow = slow_model.terms(prior, delta, *batches)

    assert [t.item() for t in fast] == pytest.approx([t.item() for t in slow], rel=1e-4, abs=1e-4)
    gradients = [torch.autograd.grad(sum(terms), list(delta.values())) for terms in (fast, slow)]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


@given(seeds)
def test_log_likelihoods_equal_the_slow_version(seed):
    prior, utterances, features = tiny_prior(seed), [(3,), (1, 2, 6, 2), ()], torch.randn(3, 4)
    weights = slow_model.merged(prior.weights, {})
    slow = [[slow_model.probability(weights, row, u).log() for row in features] for u in utterances]
    fast = prior.decoder.log_likelihoods(utterances, features)
    torch.testing.assert_close(fast, torch.tensor(slow).float(), rtol=1e-4, atol=1e-4)


def test_the_update_is_algorithm_1_with_appendix_b():
    prior, draw = tiny_prior(0), random.Random(0)
    new, old = random_example(draw), random_example(draw)
    start = {name: tensor.detach() for name, tensor in random_delta(prior, None).items()}

    # With one phrase a trial and a pool smaller than 50, the draws leave nothing to chance.
    slow = {name: tensor.double().requires_grad_() for name, tensor in start.items()}
    adam = torch.optim.Adam(slow.values(), lr=0.0005)
    for _ in range(6):
        adam.zero_grad()
        speaker, listener, kl, rehearsal = slow_model.terms(prior, slow, [new], [old], range(9))
        (speaker + 0.1 * listener + 0.5 * kl + 0.3 * rehearsal).backward()
        adam.step()

    fast = updated(prior, start, [new], [[old]], Update(), seed=1)
    for name, tensor in fast.items():
        torch.testing.assert_close(tensor, slow[name].detach().float(), rtol=0, atol=2e-5)
        assert (tensor - start[name]).abs().max() > 0.002


@pytest.mark.parametrize("kind", KindName)
def test_the_paper_preset_has_the_papers_numbers(kind):
    method = PRESETS["paper"][kind]
    assert method.update == Update(None, 6, 0.0005, 8, 50, 7, True, 1.0, 0.1, 0.5, 0.3)
    assert (method.search.width, method.listener, method.choice) == (50, {"decoder": 1}, None)


def test_an_update_that_diverges_is_dropped():
    prior = tiny_prior(0)
    start = zero_delta(prior.weights, None)
    poisoned = Example((1,), torch.full((2, 4), torch.nan))
    result = updated(prior, start, [poisoned], [], Update(), seed=0)
    assert all(not tensor.any() for tensor in result.values())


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
