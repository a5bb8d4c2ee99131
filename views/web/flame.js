/* A flame graph, with callers above their callees. */
/* global element, addTip, hideTip, duration, share, dispatchKey, moveFocus, WEIGHTS */
/* exported Flame */

const FRAME_HEIGHT = 21;
const NARROWEST_FRAME = 0.002; /* of the graph's width */
const NARROWEST_TEXT = 40; /* pixels; a narrower frame could show only a letter or two */

class Flame {
	constructor(container, functions) {
		this.container = container;
		this.functions = functions;
		this.trail = []; /* the nodes from the outermost call to the one zoomed into */
	}

	show(costs, weight, matches) {
		Object.assign(this, {costs, weight, matches});
		this.draw();
	}

	/* Scrolls the graph, but not the page, to its first match. */
	revealMatch() {
		const match = this.container.querySelector(".match");
		if (match)
			this.container.scrollTop = match.offsetTop - this.container.clientHeight / 2;
	}

	zoom(trail) {
		this.trail = trail;
		this.draw().focus();
	}

	childrenOf(row) {
		return row.children().filter(child => child.total[this.weight] > 0)
			.sort((a, b) => b.total[this.weight] - a.total[this.weight]);
	}

	/* Returns the frame that is zoomed into. */
	draw() {
		const {costs} = this;
		const outermost = costs.topDown();
		const none = costs.whole.map(() => 0);
		let row = {fn: -1, self: none, total: costs.whole, children: () => outermost};
		hideTip();
		this.container.replaceChildren();
		this.depth = 0;
		this.pixels = this.container.clientWidth;

		let box = this.addFrame(row, null, 0, 1);
		for (const node of this.trail) {
			row = this.childrenOf(row).find(child => child.node === node);
			if (!row)
				break;
			box.frame.classList.add("outer");
			box = this.addFrame(row, box, 0, 1);
		}
		this.addCallees(box, 0, 1);
		box.frame.tabIndex = 0;
		this.container.style.height = `${(this.depth + 1) * FRAME_HEIGHT}px`;
		return box.frame;
	}

	addCallees(box, left, width) {
		for (const child of this.childrenOf(box.row)) {
			const part = width * child.total[this.weight] / box.row.total[this.weight];
			if (part < NARROWEST_FRAME)
				break;
			this.addCallees(this.addFrame(child, box, left, part), left, part);
			left += part;
		}
	}

	describe(row) {
		const fn = this.functions[row.fn] || {name: "All"};
		const cost = (costs, weight) =>
			`${duration(costs[weight])} (${share(costs[weight], this.costs.whole[weight])})`;
		return [
			fn.name,
			[fn.module, fn.place].filter(Boolean).join(", "),
			...WEIGHTS.map(([name], weight) =>
				`${name}: ${cost(row.total, weight)}, self ${cost(row.self, weight)}`),
		];
	}

	addFrame(row, parent, left, width) {
		const fn = this.functions[row.fn] || {short: "All", kind: "system"};
		const ns = row.total[this.weight];
		const box = {row, parent, children: [], trail: parent ? [...parent.trail, row.node] : []};
		const label = `${fn.short} ${share(ns, this.costs.whole[this.weight])}`;
		box.frame = element("div", {
			class: `frame ${fn.kind}${this.matches && this.matches[row.fn] ? " match" : ""}`,
			role: "treeitem",
			tabindex: -1,
			"aria-level": box.trail.length + 1,
			"aria-label": label,
			"data-ns": ns,
			click: () => this.zoom(box.trail),
			keydown: event => this.onKey(event, box),
		}, width * this.pixels >= NARROWEST_TEXT && label);
		Object.assign(box.frame.style, {
			left: `${100 * left}%`,
			width: `${100 * width}%`,
			top: `${box.trail.length * FRAME_HEIGHT}px`,
		});
		this.container.append(addTip(box.frame, () => this.describe(row)));
		this.depth = Math.max(this.depth, box.trail.length);
		if (parent)
			parent.children.push(box);
		return box;
	}

	onKey(event, box) {
		const siblings = box.parent ? box.parent.children : [];
		const go = other => other && moveFocus(this.container, other.frame);
		dispatchKey(event, {
			ArrowUp: () => go(box.parent),
			ArrowDown: () => go(box.children[0]),
			ArrowLeft: () => go(siblings[siblings.indexOf(box) - 1]),
			ArrowRight: () => go(siblings[siblings.indexOf(box) + 1]),
			Enter: () => this.zoom(box.trail),
			Escape: () => this.zoom([]),
		});
	}
}
