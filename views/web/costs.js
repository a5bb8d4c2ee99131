/* Adds up the selected cells, and arranges them as trees.
 *
 * A row has a `fn` (an index into data.functions), `self` and `total` by weight, and `children()`.
 * Children are made when they are first asked for, since most rows are never opened. */
/* exported Stacks, Costs, WEIGHTS, groupBy */

const WEIGHTS = [
	["Wall", "Wall time: each instant is split among the threads that work in it"],
	["Critical path", "Time on the chain of work and waiting that set the length of the run"],
	["CPU", "Time on a CPU, spinning included"],
	["Off CPU", "Time blocked or waiting for a CPU, added up over threads"],
];

const MOST_NAMES = 16;

/* The tree of stacks. Node 0 is the root, and a parent comes before its children. */
class Stacks {
	constructor(data) {
		this.functions = data.functions;
		this.parent = data.parents;
		this.fn = data.callees;
		this.children = this.parent.map(() => []);
		this.ownerNode = data.owners; /* the innermost call of the program's own code */
		this.owner = data.owners.map(node => this.fn[node]);
		for (let node = 1; node < this.fn.length; node++)
			this.children[this.parent[node]].push(node);
		this.recursive = new Uint8Array(this.fn.length); /* its function is among its callers */
		this.markRecursion(0, new Uint16Array(this.functions.length));
	}

	markRecursion(node, active) {
		this.recursive[node] = active[this.fn[node]]++ > 0;
		for (const child of this.children[node])
			this.markRecursion(child, active);
		active[this.fn[node]]--;
	}

	/* The nodes from the outermost call down to `node`. */
	trail(node) {
		const nodes = [];
		for (; node; node = this.parent[node])
			nodes.push(node);
		return nodes.reverse();
	}

	/* Whether `node` is `call` or lies under it. */
	isInside(node, call) {
		while (node > call)
			node = this.parent[node];
		return node === call;
	}

	/* By node: whether its stack holds one of the functions in `matches`. */
	through(matches) {
		const inside = [];
		this.fn.forEach((fn, node) => inside.push(
			matches[fn] || (this.parent[node] > 0 && inside[this.parent[node]])));
		return inside;
	}

	/* Innermost first, without the middle of a long run of others' frames, or the far callers.
	 * Regions, which are outermost, always stay. */
	names(node) {
		const frames = [];
		for (; node; node = this.parent[node])
			frames.push(this.functions[this.fn[node]]);
		const isForeign = depth =>
			frames[depth] && !["program", "region"].includes(frames[depth].kind);
		const isShown = depth => ![depth - 2, depth - 1, depth, depth + 1].every(isForeign);
		const names = frames.map((fn, depth) => isShown(depth) ? fn.short : "\u2026")
			.filter((name, depth) => isShown(depth) || isShown(depth - 1));
		if (names.length <= MOST_NAMES)
			return names;
		const regions = frames.filter(fn => fn.kind === "region").map(fn => fn.short);
		const inner = names.slice(0, Math.min(MOST_NAMES, names.length - regions.length));
		return [...inner, "\u2026", ...regions];
	}
}

function makeRow(fn, makeChildren = () => []) {
	let children = null;
	const zeros = () => WEIGHTS.map(() => 0);
	const getChildren = () => children || (children = makeChildren());
	return {fn, self: zeros(), total: zeros(), children: getChildren};
}

function addCosts(sums, byWeight, node) {
	for (let weight = 0; weight < sums.length; weight++)
		sums[weight] += byWeight[weight][node];
}

function groupBy(items, keyOf) {
	const groups = new Map();
	for (const item of items) {
		const key = keyOf(item);
		if (!groups.has(key))
			groups.set(key, []);
		groups.get(key).push(item);
	}
	return [...groups];
}

class Costs {
	constructor(data, stacks, scope) {
		const [first, end] = scope.bins || [0, data.n_bins];
		const {cells} = data;
		this.stacks = stacks;
		this.self = WEIGHTS.map(() => new Float64Array(stacks.fn.length));
		for (let at = 0; at < cells.length; at += 3 + WEIGHTS.length) {
			const bin = cells[at], thread = cells[at + 1], node = cells[at + 2];
			if (bin < first || bin >= end || (scope.threads.size && !scope.threads.has(thread)))
				continue;
			for (let weight = 0; weight < WEIGHTS.length; weight++)
				this.self[weight][node] += cells[at + 3 + weight];
		}
		this.total = this.self.map(self => {
			const total = self.slice();
			for (let node = total.length - 1; node > 0; node--)
				total[stacks.parent[node]] += total[node];
			return total;
		});
		this.whole = this.total.map(total => total[0]);
		this.nodes = [...stacks.fn.keys()].filter(node => this.total.some(total => total[node]));
	}

	/* The root's own cost is time without a stack, which gets a row beside the outermost calls. */
	rowOf(fn, nodes, makeChildren) {
		const row = makeRow(fn, makeChildren);
		for (const node of nodes) {
			addCosts(row.self, this.self, node);
			if (nodes.length === 1 || !this.stacks.recursive[node])
				addCosts(row.total, node ? this.total : this.self, node);
		}
		return row;
	}

	topDown(nodes = [0, ...this.stacks.children[0]]) {
		return nodes.map(node => Object.assign(
			this.rowOf(this.stacks.fn[node], [node],
				() => this.topDown(node ? this.stacks.children[node] : [])),
			{node}));
	}

	flat() {
		return groupBy(this.nodes, node => this.stacks.fn[node])
			.map(([fn, nodes]) => this.rowOf(fn, nodes));
	}

	/* With `matches`, only the stacks that hold one of those functions count. */
	bottomUp(matches) {
		const inside = matches && this.stacks.through(matches);
		return this.callers(this.nodes.filter(node => !inside || inside[node])
			.map(node => ({spender: node, at: node})));
	}

	/* A walk goes outwards from the node that spent the time. */
	callers(walks) {
		const {parent, fn: functionOf} = this.stacks;
		return groupBy(walks, walk => functionOf[walk.at]).map(([fn, group]) => {
			const outwards = () => group.filter(walk => parent[walk.at])
				.map(walk => ({spender: walk.spender, at: parent[walk.at]}));
			const row = makeRow(fn, () => this.callers(outwards()));
			for (const {spender} of group)
				addCosts(row.self, this.self, spender);
			row.total = row.self;
			return row;
		});
	}

	/* Rows whose totals are the time spent under calls between them and `fn`. */
	neighbours(fn) {
		const {parent, fn: functionOf} = this.stacks;
		const called = this.nodes.filter(node => parent[node]);
		const rows = (nodes, keyOf) =>
			groupBy(nodes, keyOf).map(([other, group]) => this.rowOf(other, group));
		return {
			callers: rows(called.filter(node => functionOf[node] === fn),
				node => functionOf[parent[node]]),
			callees: rows(called.filter(node => functionOf[parent[node]] === fn),
				node => functionOf[node]),
		};
	}

	/* By node: whether it or a callee is one of the functions in `matches`. */
	leadsTo(matches) {
		const leads = this.stacks.fn.map(fn => matches[fn]);
		for (let node = leads.length - 1; node > 0; node--) {
			if (leads[node] && this.stacks.parent[node])
				leads[this.stacks.parent[node]] = true;
		}
		return leads;
	}

	/* The cost of the stacks that hold one of those functions. */
	matched(matches, weight) {
		const inside = this.stacks.through(matches);
		return this.self[weight].reduce((sum, self, node) => inside[node] ? sum + self : sum, 0);
	}

	/* The innermost call that holds all of that cost. */
	commonCall(matches, weight) {
		const {parent, fn} = this.stacks;
		const calls = this.nodes.filter(node => matches[fn[node]] && this.total[weight][node]);
		return calls.reduce((common, node) => {
			while (!this.stacks.isInside(node, common))
				common = parent[common];
			return common;
		}, calls[0] || 0);
	}
}
