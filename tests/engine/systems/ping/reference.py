"""The network as its equations state it: dense, in float64, in mV and µS. autograd differentiates the same code."""

import autograd.numpy as np
from autograd.tracer import getval


def spike(gap, weight=1.0):
    """A step, with the slope of gap/(1 + |gap|), which is the surrogate."""
    soft = weight * gap / (1 + np.abs(gap))
    return (getval(gap) >= 0) + (soft - getval(soft))


def membrane(v, counter, g_e, g_i, capacitance, leak, refractory, settings):
    total = leak + g_e + g_i
    resting = (leak * -65 + g_i * -80) / total
    change = (resting - v) * (1 - np.exp(-settings["dt"] * total / capacitance))
    u = v + getval(change) + (change - getval(change)) / settings["damping"]
    counter = np.maximum(counter - 1, 0)
    spikes = spike(u + 50, settings["dt"] / 0.1) * (counter == 0)
    fired = getval(spikes) > 0
    steps = max(1, int(0.1 * refractory / settings["dt"] + 0.500001))
    return np.where((counter == 0) & ~fired, u, -65.0), np.where(fired, steps, counter), spikes


def through(spikes, matrix, mean_gradient):
    if not mean_gradient:
        return np.dot(spikes, matrix)
    return np.dot(getval(spikes), matrix) + np.sum(spikes - getval(spikes), axis=-1, keepdims=True) * matrix.mean()


def run(inputs, w_in, w_out, w_ei, w_ie, settings, states=None):
    """For inputs of [step, digit, pixel]: the logits, the E spike counts, and both rasters as [step, digit, cell].

    A list `states` is given each step's potentials and conductances.
    """
    dt, mean = settings["dt"], settings["gradient"] == "mean"
    a, b, beta = (np.exp(-dt / settings[name]) for name in ("tau_ampa", "tau_gaba", "tau_out"))
    g_e = g_i = s_e = r_e = counts = np.zeros((inputs.shape[1], len(w_ei)))
    g_ei = s_i = r_i = np.zeros((inputs.shape[1], len(w_ie)))
    v_e, v_i, output, total, e, i = g_e - 65, g_ei - 65, 0, 0, [], []
    ticks = 0
    for step, spikes in enumerate(inputs, 1):
        g_e = a * g_e + np.dot(spikes, w_in)
        sent = round((step - 2) * dt, 6)  # the start of the step before this one, in ms
        on = settings["loop_at"] <= sent < (settings["loop_until"] or np.inf)
        g_ei, g_i = a * g_ei + on * through(s_e, w_ei, mean), b * g_i + on * through(s_i, w_ie, mean)
        if states is not None:
            states.append(
                {"e_voltage": v_e, "e_excitation": g_e, "e_inhibition": g_i, "i_voltage": v_i, "i_excitation": g_ei}
            )
        v_e, r_e, s_e = membrane(v_e, r_e, g_e, g_i, 1.0, 0.05, settings["e_refractory"], settings)
        v_i, r_i, s_i = membrane(v_i, r_i, g_ei, 0, 0.5, 0.1, settings["i_refractory"], settings)
        y = beta * output + (1 - beta) / dt * np.dot(s_e, w_out)
        output, total, counts = y, total + y, counts + s_e
        while 0.1 * (ticks + 1) <= step * dt + 1e-9:
            output, ticks = output - spike(output - 1), ticks + 1
        e.append(getval(s_e) > 0)
        i.append(getval(s_i) > 0)
    return total / len(inputs), counts, np.array(e), np.array(i)


def loss(weights, inputs, labels, loop, settings):
    logits, counts, _, _ = run(inputs, *weights, *loop, settings)
    entropy = np.mean(np.log(np.sum(np.exp(logits), axis=1)) - logits[np.arange(len(labels)), labels])
    budget = settings["spike_budget"]
    return entropy + (0.001 * np.sum(np.maximum(0, np.mean(counts, axis=0) - budget) ** 2) if budget else 0)
