/* Unpacks what views/export/html_data.c packed. */
/* global clamp, readNumbers */
/* exported loadData, Track, Scope */

async function loadData(base64) {
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	/* global DecompressionStream */
	const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
	return new Response(stream).json();
}

/* The slices of a thread or of the critical path, in time order. */
class Track {
	constructor(data, numbers) {
		this.slices = [];
		for (let at = 0, time = data.start_ns; at < numbers.length;) {
			const start = time + numbers[at++];
			time = start + numbers[at++];
			const slice = {
				start,
				end: time,
				state: numbers[at++],
				reason: numbers[at++],
				stack: numbers[at++],
				other: numbers[at++], /* the waker; on the path, the thread */
				inferred: Boolean(numbers[at] & 1),
				statistical: Boolean(numbers[at] & 2),
				mix: null, /* thousandths in each state, if it merges unlike spans */
			};
			if (numbers[at++] & 4)
				slice.mix = numbers.slice(at, at += data.states.length);
			this.slices.push(slice);
		}
	}

	/* The index of the first slice that ends after `time`, or their number. */
	after(time) {
		let low = 0, high = this.slices.length;
		while (low < high) {
			const middle = (low + high) >> 1;
			if (this.slices[middle].end <= time)
				low = middle + 1;
			else
				high = middle;
		}
		return low;
	}

	at(time) {
		const slice = this.slices[this.after(time)];
		return slice && slice.start <= time ? slice : null;
	}

	between(start, end) {
		const last = this.after(end);
		const partial = last < this.slices.length && this.slices[last].start < end;
		return this.slices.slice(this.after(start), partial ? last + 1 : last);
	}
}

/* The time and the threads that the profile covers. Costs come in bins, so time snaps to those. */
class Scope extends EventTarget {
	constructor(data) {
		super();
		this.data = data;
		this.bins = null; /* the first, and one past the last */
		this.threads = new Set();
	}

	get isEmpty() {
		return !this.bins && !this.threads.size;
	}

	/* In nanoseconds. */
	get range() {
		const {start_ns: start, end_ns: end, bin_ns: bin} = this.data;
		return this.bins ? this.bins.map(i => Math.min(start + i * bin, end)) : [start, end];
	}

	binsOf(one, other) {
		const {start_ns: start, end_ns: end, bin_ns: bin, n_bins: bins} = this.data;
		const nearest = time => time >= end ? bins : Math.max(0, Math.round((time - start) / bin));
		const first = Math.min(nearest(Math.min(one, other)), bins - 1);
		return [first, Math.max(first + 1, Math.min(nearest(Math.max(one, other)), bins))];
	}

	selectTime(one, other) {
		this.bins = this.binsOf(one, other);
		this.dispatchEvent(new Event("change"));
	}

	toggleThread(thread) {
		if (!this.data.by_thread)
			return;
		if (!this.threads.delete(thread))
			this.threads.add(thread);
		this.dispatchEvent(new Event("change"));
	}

	save() {
		return {time: this.bins ? this.range : undefined, threads: [...this.threads]};
	}

	restore(values) {
		const {start_ns: start, end_ns: end, by_thread: byThread, rows} = this.data;
		const times = readNumbers(values.time).map(time => clamp(time, start, end));
		const threads = byThread ? readNumbers(values.threads) : [];
		this.bins = times.length === 2 ? this.binsOf(...times) : null;
		this.threads = new Set(threads.filter(thread => rows.includes(thread)));
		this.dispatchEvent(new Event("change"));
	}

	clear() {
		this.bins = null;
		this.threads.clear();
		this.dispatchEvent(new Event("change"));
	}
}
