"""The PING network in batched eager PyTorch, as one would write it with care: the baseline for its speed."""

import math

import torch


class Spike(torch.autograd.Function):
    @staticmethod
    def forward(context, gap):
        context.save_for_backward(gap)
        return (gap >= 0).float()

    @staticmethod
    def backward(context, gradient):
        return gradient / (1 + context.saved_tensors[0].abs()) ** 2


def membrane(v, counter, excitation, inhibition, h, leak, refractory, damping):
    total, current = leak + excitation, leak * (-65 - v) - excitation * v
    if inhibition is not None:
        total, current = total + inhibition, current + inhibition * (-80 - v)
    change = current / total * -torch.expm1(-h * total)
    if change.requires_grad:
        change = torch.lerp(change.detach(), change, 1 / damping)
    u, counter = v + change, (counter - 1).clamp(min=0)
    free = counter == 0
    spikes = Spike.apply(u + 50) * free
    fired = spikes > 0
    return torch.where(free & ~fired, u, -65.0), torch.where(fired, refractory, counter), spikes


def run(inputs, w_in, w_out, loop, dt=0.1, damping=1000):
    """The logits and the E spike counts, for inputs of [step, digit, pixel]. With no loop the I cells are skipped."""
    steps, batch, _ = inputs.shape
    a, b, beta = math.exp(-dt / 2), math.exp(-dt / 6), math.exp(-dt / 2)
    g_e, g_i, s_e, r_e, counts = (torch.zeros(batch, w_in.shape[1]) for _ in range(5))
    g_ei, s_i, r_i = (torch.zeros(batch, loop[0].shape[1] if loop else 0) for _ in range(3))
    v_e, v_i, output, total = g_e - 65, g_ei - 65, torch.zeros(batch, 10), 0
    for spikes in inputs:
        g_e = torch.addmm(g_e, spikes, w_in, beta=a)
        if loop:
            g_ei, g_i = torch.addmm(g_ei, s_e, loop[0], beta=a), torch.addmm(g_i, s_i, loop[1], beta=b)
            v_i, r_i, s_i = membrane(v_i, r_i, g_ei, None, dt / 0.5, 0.1, 6.0, damping)
        v_e, r_e, s_e = membrane(v_e, r_e, g_e, g_i if loop else None, dt, 0.05, 12.0, damping)
        y = torch.addmm(output, s_e, w_out, beta=beta, alpha=(1 - beta) / dt)
        output, total = y - Spike.apply(y - 1), total + y
        counts += s_e.detach()
    return total / steps, counts
