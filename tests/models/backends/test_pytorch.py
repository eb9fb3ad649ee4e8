import numpy as np
import torch

from greedyq.models.backends.pytorch.batch import collate
from greedyq.models.backends.pytorch.embedding import BeliefPropagation, MeanField
from greedyq.problems.registry import PROBLEMS
from support.instances import unseen


def test_the_sparse_backward_pass_matches_torch():
    problem = PROBLEMS["max_cut"]
    batch = collate(
        [problem.environment(instance).observe() for instance in unseen(problem, 20)], torch.device("cpu"), "mean_field"
    )
    layer = MeanField()
    mu = torch.randn(len(batch.node_scale), 16, requires_grad=True)
    (ours,) = torch.autograd.grad(
        layer.message_and_aggregate(batch.links.couplings, mu, batch.links).square().sum(), mu
    )
    (theirs,) = torch.autograd.grad((batch.links.couplings.to_dense() @ mu).square().sum(), mu)
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


def test_a_belief_propagation_message_excludes_the_reverse_message():
    problem = PROBLEMS["max_cut"]
    state = problem.environment(problem.classic(np.random.default_rng(0), 12)).observe()
    mu, weights, biases = torch.randn(len(state.node_scale), 4), torch.randn(3, 16, 4), torch.randn(3, 4)
    arcs = zip(np.arange(len(mu)).repeat(np.diff(state.offsets)), state.neighbors, state.couplings, strict=True)
    couplings = {(j, i): torch.tensor(row) for i, j, row in arcs}

    def update(own, i, without, step):
        terms = (a[:, None] * messages[k, to] for (k, to), a in couplings.items() if to == i and k != without)
        return own + (torch.cat([own, sum(terms, torch.zeros(3, 4)).ravel()]) @ weights[step] + biases[step]).relu()

    messages = {(i, j): mu[i] for i, j in couplings}
    for step in range(2):
        messages = {(i, j): update(message, i, j, step) for (i, j), message in messages.items()}
    links = collate([state], torch.device("cpu"), "belief_propagation").links
    expected = torch.stack([update(own, i, None, 2) for i, own in enumerate(mu)])
    torch.testing.assert_close(BeliefPropagation()(mu, links, weights, biases), expected, rtol=1e-3, atol=1e-3)
