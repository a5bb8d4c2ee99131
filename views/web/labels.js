/* Decides which stretches of a track get a label, and what each is named after.
 *
 * The track is looked at once in each column of pixels. A band is a run of columns in one state,
 * with brief interruptions overlooked. A band is divided among the outermost calls, and each
 * of those among its callees, for as long as the parts are wide enough for a name. So every part
 * is named after the deepest function that fits. */
/* global groupBy */
/* exported findLabels */

const NARROWEST_LABEL = 48; /* columns */
const BRIEF_COLUMNS = 2;
const MOST_OF_IT = 0.8;

const isWide = run => run.solid && run.columns.length >= NARROWEST_LABEL;

/* The calls down to the innermost of the program's own. One that has a name is preferred. */
function namedTrail(stacks, node) {
	const trail = stacks.trail(stacks.ownerNode[node]);
	const isNamed = ({kind, unnamed}) => kind === "program" && !unnamed;
	const depth = trail.map(call => isNamed(stacks.functions[stacks.fn[call]])).lastIndexOf(true);
	return depth < 0 ? trail : trail.slice(0, depth + 1);
}

/* Each has the slice in a column's middle, the column's times, and the slice's calls. */
function sampleColumns(timeline, slices) {
	const {gutter, width} = timeline.layout;
	const step = (timeline.end - timeline.start) / (width - gutter);
	const columns = [];
	const trails = new Map();
	const trailOf = node => {
		if (!trails.has(node))
			trails.set(node, namedTrail(timeline.stacks, node));
		return trails.get(node);
	};
	for (let x = 0, at = 0; x < width - gutter; x++) {
		const start = timeline.start + x * step, middle = start + step / 2;
		while (at < slices.length && slices[at].end <= middle)
			at++;
		const slice = slices[at];
		const plain = slice && slice.start <= middle &&
			(!slice.mix || slice.mix[slice.state] >= 1000 * MOST_OF_IT);
		columns.push(plain ? {slice, start, end: start + step, trail: trailOf(slice.stack)} : null);
	}
	return columns;
}

/* Cuts `items` into runs that are `alike` their first, and drops the brief exceptions in them. */
function findRuns(items, alike) {
	const runs = [];
	for (let first = 0, last = 0; first < items.length; first = ++last) {
		const run = [items[first]];
		for (let next = first + 1; items[first] && next <= last + 1 + BRIEF_COLUMNS; next++) {
			if (items[next] && alike(items[first], items[next])) {
				run.push(items[next]);
				last = next;
			}
		}
		const solid = run.length >= MOST_OF_IT * (last - first + 1);
		runs.push({columns: run, first, last, solid});
	}
	return runs;
}

/* The deepest call that most of the `columns` are in. They are all in `call`, above `depth`. */
function mainCall(columns, call, depth) {
	const [callee] = groupBy(columns, column => column.trail[depth])
		.find(([, group]) => group.length >= MOST_OF_IT * columns.length) || [];
	return callee ? mainCall(columns, callee, depth + 1) : call;
}

/* Names the `columns`, which are all inside `call`, at `depth` of their stacks. */
function divide(columns, call, depth, add) {
	const sameCallee = (a, b) => a.trail[depth] === b.trail[depth];
	const addRest = rest =>
		rest.length >= NARROWEST_LABEL && add(rest, mainCall(rest, call, depth));
	let done = 0;
	for (const run of findRuns(columns, sameCallee).filter(isWide)) {
		const callee = run.columns[0].trail[depth];
		if (!callee)
			continue;
		addRest(columns.slice(done, run.first));
		divide(run.columns, callee, depth + 1, add);
		done = run.last + 1;
	}
	addRest(columns.slice(done));
}

/* Each label is like a slice. */
function findLabels(timeline, slices, onPath) {
	const labels = [];
	const add = (columns, call) => labels.push({
		...columns[0].slice,
		start: columns[0].start,
		end: columns[columns.length - 1].end,
		stack: call,
	});
	const sameState = ({slice: a}, {slice: b}) => a.state === b.state && a.reason === b.reason &&
		(!onPath && !a.other || a.other === b.other);
	for (const band of findRuns(sampleColumns(timeline, slices), sameState).filter(isWide))
		divide(band.columns, 0, 0, add);
	return labels;
}
