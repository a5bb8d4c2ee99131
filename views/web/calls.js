/* A table of functions that may open into a tree. */
/* global element, table, costCell, dispatchKey, moveFocus */
/* exported CallTable */

const ROWS_AT_ONCE = 200;
const HOT_SHARE = 0.1; /* rows with at least this much start open */

class CallTable {
	/* `view` has:
	 *   rows, whole   the outermost rows, and the whole cost by weight
	 *   columns       each {title, key: "self" or "total", weight}; rows are sorted by the first
	 *   matches       by function, or null
	 *   keeps(row, depth)   whether the search lets a row through
	 *   opens(row, depth)   whether it starts open; undefined leaves that to its cost
	 *   choose(row)   called for a row that is activated and has no children
	 * `memory` outlasts the table, and starts as CallTable.newMemory(). */
	constructor(container, functions, view, memory) {
		Object.assign(this, {container, functions, view, memory});
		this.draw();
	}

	/* What the reader did to a table. A row is known by its key, the functions on the way to it, so
	 * that all this holds for another weight or selection too. */
	static newMemory() {
		return {opened: new Map(), current: null, column: 0, limit: ROWS_AT_ONCE};
	}

	get order() {
		return this.view.columns[this.memory.column];
	}

	costOf(row, column = this.order) {
		return row[column.key][column.weight];
	}

	shown(rows, depth) {
		return rows
			.filter(row => this.view.columns.some(column => this.costOf(row, column) > 0))
			.filter(row => this.view.keeps(row, depth))
			.sort((a, b) => this.costOf(b) - this.costOf(a));
	}

	/* A row that opened for its cost is remembered too, so that no change of weight closes it. */
	isOpen(row, key, depth) {
		const {opened} = this.memory;
		const opens = opened.has(key) ? opened.get(key) : this.view.opens(row, depth);
		const [first] = this.view.columns;
		if (opens === undefined &&
			this.costOf(row, first) >= HOT_SHARE * this.view.whole[first.weight])
			opened.set(key, true);
		return opens === undefined ? opened.has(key) : opens;
	}

	/* Lists at most one line more than the limit. */
	collect(rows, parent, lines) {
		for (const row of rows) {
			if (lines.length > this.memory.limit)
				break;
			const depth = parent ? parent.depth + 1 : 0;
			const children = this.shown(row.children(), depth + 1);
			const key = `${parent ? parent.key : ""}/${row.fn}`;
			const open = children.length ? this.isOpen(row, key, depth) : undefined;
			const line = {row, key, parent, depth, open};
			lines.push(line);
			if (open)
				this.collect(children, line, lines);
		}
		return lines;
	}

	draw() {
		const all = this.collect(this.shown(this.view.rows, 0), null, []);
		const {scrollTop} = this.container;
		this.lines = all.slice(0, this.memory.limit);
		const current = this.lines.find(line => line.key === this.memory.current) || this.lines[0];
		const headings = this.view.columns.map(column => this.makeHeading(column));
		const more = () => {
			this.memory.current = all[this.memory.limit].key;
			this.memory.limit += ROWS_AT_ONCE;
			this.draw().focus();
		};
		this.container.replaceChildren(element("div", {},
			table({role: "treegrid", "aria-label": "Functions"},
				[["Function"], ["Where", "place optional"], ...headings],
				this.lines.map(line => this.makeLine(line, line === current))),
			all.length > this.memory.limit && element("button", {click: more}, "Show more"),
			!all.length && element("p", {class: "hint"}, "No function to show.")));
		this.container.scrollTop = scrollTop;
		return current && current.node;
	}

	/* A narrow screen has room only for the cost that the rows are sorted by. */
	classOf(column) {
		return column === this.order ? "number" : "number optional";
	}

	makeHeading(column) {
		const sort = () => {
			this.memory.column = this.view.columns.indexOf(column);
			this.draw();
			this.container.querySelector("[aria-sort] button").focus();
		};
		const sorted = column === this.order && "descending";
		return element("th", {scope: "col", class: this.classOf(column), "aria-sort": sorted},
			element("button", {class: "link", click: sort}, column.title));
	}

	makeLine(line, isCurrent) {
		const {view} = this;
		const fn = this.functions[line.row.fn];
		const place = [fn.place, fn.module].filter(Boolean).join(" in ");
		const name = element("td", {title: fn.name},
			view.matches && view.matches[line.row.fn] ? element("mark", {}, fn.short) : fn.short);
		name.style.paddingLeft = `min(4px + ${line.depth} * var(--indent), 30vw)`;
		line.node = element("tr", {
			tabindex: isCurrent ? 0 : -1,
			"aria-level": line.depth + 1,
			"aria-expanded": line.open === undefined ? undefined : String(line.open),
			"aria-selected": String(line.key === this.memory.current),
			click: () => this.activate(line),
			keydown: event => this.onKey(event, line),
		},
		name,
		element("td", {class: "muted optional", title: place}, place),
		view.columns.map(column => costCell(this.costOf(line.row, column),
			view.whole[column.weight], this.classOf(column))));
		return line.node;
	}

	activate(line) {
		this.memory.current = line.key;
		if (line.open === undefined)
			this.view.choose(line.row);
		else
			this.memory.opened.set(line.key, !line.open);
		this.draw().focus();
	}

	onKey(event, line) {
		const index = this.lines.indexOf(line);
		const go = other => other && moveFocus(this.container, other.node);
		dispatchKey(event, {
			ArrowUp: () => go(this.lines[index - 1]),
			ArrowDown: () => go(this.lines[index + 1]),
			ArrowLeft: () => line.open ? this.activate(line) : go(line.parent),
			ArrowRight: () => line.open === false ?
				this.activate(line) : go(line.open && this.lines[index + 1]),
			Home: () => go(this.lines[0]),
			End: () => go(this.lines[this.lines.length - 1]),
			Enter: () => this.activate(line),
		});
	}
}
