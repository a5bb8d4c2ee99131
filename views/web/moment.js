/* What a thread was doing at one moment, in words.
 *
 * A slice ends at every sample in another function, so its own length means little. A reader wants
 * to know how long the thread was in that state, and how long in each call. */
/* global duration, share */
/* exported Moment, stateWords, labelOf */

const STATE_WORDS = {runnable: "waiting for a CPU"};
const MOST_CALLS = 3;

function stateWords(data, slice) {
	const state = data.states[slice.state];
	const words = STATE_WORDS[state] || state;
	return slice.reason ? `${words}: ${data.reasons[slice.reason].replace("_", " ")}` : words;
}

/* What is written on a slice. */
function labelOf(data, stacks, slice) {
	const fn = data.functions[stacks.owner[slice.stack]];
	if (!slice.reason)
		return slice.stack ? fn.short : "";
	return stateWords(data, slice) + (fn.kind === "program" ? ` in ${fn.short}` : "");
}

class Moment {
	/* The track has a slice at `time`. */
	constructor(data, stacks, thread, track, time) {
		Object.assign(this, {data, stacks, thread, slices: track.slices, index: track.after(time)});
		this.slice = track.at(time);
		const sameState = (one, next) => one.state === next.state && one.reason === next.reason &&
			!one.mix && !next.mix && (one.other === next.other || !one.other);
		const sameOwner = (one, next) => stacks.owner[one.stack] === stacks.owner[next.stack];
		/* How long the thread stayed in this state, and the part of that in this function. */
		this.state = this.extend(sameState);
		this.piece = this.extend((one, next) => sameState(one, next) && sameOwner(one, next));
	}

	/* Stretches the slice over its neighbours while they are `joined`, and returns the last of them
	 * with the start of the first. */
	extend(joined) {
		const {slices} = this;
		const goesOn = at => slices[at].end === slices[at + 1].start &&
			joined(slices[at], slices[at + 1]);
		let first = this.index, last = first;
		while (first > 0 && goesOn(first - 1))
			first--;
		while (last + 1 < slices.length && goesOn(last))
			last++;
		return {...slices[last], start: slices[first].start};
	}

	/* The program's innermost calls, without callers that took no longer than their callee. */
	describeCalls() {
		const {stacks, data} = this;
		const calls = [];
		for (let node = this.slice.stack; node && calls.length < MOST_CALLS;) {
			const call = stacks.ownerNode[node];
			const fn = data.functions[stacks.fn[call]];
			if (calls.length && fn.kind !== "program")
				break;
			const {start, end} = this.extend((...pair) =>
				pair.every(slice => stacks.isInside(slice.stack, call)));
			if (!calls.length || end - start > calls[calls.length - 1].ns)
				calls.push({name: fn.short, ns: end - start});
			node = stacks.parent[call];
		}
		return calls.map(({name, ns}, i) => `${i ? "in" : "In"} ${name} for ${duration(ns)}`)
			.join(", ");
	}

	describe() {
		const {data, state, slice} = this;
		const {label, command} = data.threads[this.thread];
		const length = state.end - state.start;
		const mix = slice.mix &&
			slice.mix.map((part, i) => part && `${share(part, 1000)} ${data.states[i]}`);
		return [
			`${label}: ${mix ? "mostly " : ""}${stateWords(data, slice)} ` +
				`for ${duration(length)}, from ${duration(state.start, length / 10)}`,
			this.describeCalls(),
			data.target_of[this.thread] && `For the target ${data.target_of[this.thread]}`,
			command,
			mix && `Short spans, merged: ${mix.filter(Boolean).join(", ")}`,
			slice.statistical && "Statistical: shares are right on average, the order is not real",
			state.other &&
				`Ended by ${data.threads[state.other].label}${state.inferred ? " (inferred)" : ""}`,
			this.stacks.names(slice.stack).join(" \u2190 "),
		].filter(Boolean);
	}
}
