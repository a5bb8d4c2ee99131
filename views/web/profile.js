/* The profile: a choice of view and weight over the selected time and threads. */
/* global byId, element, table, costCell, duration, share, count, dispatchKey, linkTo */
/* global readNumbers, matchingRows, Costs, WEIGHTS, Flame, CallTable */
/* exported Profile */

const TREE_KEYS = "Arrows move, open and close rows.";
const VIEWS = [
	["Flame graph", "Click or Enter zooms in, Esc zooms out, arrows move. " +
		"Blue is the program, green a marked region, amber a parallel runtime, grey the system."],
	["Top-down", `Each function, and under it those that it calls. ${TREE_KEYS}`],
	["Bottom-up", `Each function's own time, and under it the callers it was for. ${TREE_KEYS}`],
	["Functions", "Click a row, or press Enter, for its callers and callees."],
];
const [FLAME, , BOTTOM_UP, FLAT] = VIEWS.keys();
const [WALL, , CPU] = WEIGHTS.keys();
const MOST_NEIGHBOURS = 12;
const MOST_LINKED_THREADS = 100;

const slug = ([name]) => name.toLowerCase().replace(" ", "-");

class Profile {
	constructor(data, stacks, scope) {
		Object.assign(this, {data, stacks, scope, view: FLAME, weight: data.weight});
		this.flame = new Flame(byId("flame"), data.functions);
		this.addChoice("view", VIEWS.map(([name]) => [name]));
		this.addChoice("weight", WEIGHTS);
		this.forgetRows();
		byId("search").addEventListener("input", () => this.search());
		byId("clear-selection").addEventListener("click", () => scope.clear());
		scope.addEventListener("change", () => this.recount());
		document.addEventListener("keydown", event => {
			if (event.target !== byId("search"))
				dispatchKey(event, {"/": () => byId("search").focus()});
		});
	}

	forgetRows() {
		this.memories = VIEWS.map(() => CallTable.newMemory());
		this.chosen = undefined; /* the function whose callers and callees are listed */
	}

	addChoice(field, options) {
		byId(`${field}s`).append(...options.map(([name, title], index) => {
			const change = () => {
				this[field] = index;
				this.draw();
			};
			const checked = index === this[field];
			return element("label", {title},
				element("input", {type: "radio", name: field, checked, change}),
				element("span", {}, name));
		}));
	}

	save() {
		return {
			view: this.view !== FLAME && slug(VIEWS[this.view]),
			weight: this.weight !== this.data.weight && slug(WEIGHTS[this.weight]),
			search: byId("search").value,
			call: this.flame.trail[this.flame.trail.length - 1],
		};
	}

	/* Links give a `function`. The profile then opens on it, in a weight in which it has a cost. */
	restore(values) {
		const choose = (options, value, usual) =>
			options.map(slug).includes(value) ? options.map(slug).indexOf(value) : usual;
		const query = values.function ? `"${values.function}"` : values.search || "";
		if (query !== byId("search").value)
			this.forgetRows();
		byId("search").value = query;
		this.view = choose(VIEWS, values.view, FLAME);
		this.weight = choose(WEIGHTS, values.weight, this.data.weight);
		let [call] = readNumbers(values.call).filter(node => node in this.stacks.fn);
		if (values.function) {
			const matches = this.findMatches();
			this.weight = [this.weight, ...WEIGHTS.keys()]
				.find(weight => this.costs.matched(matches, weight) > 0) ?? this.weight;
			call = this.costs.commonCall(matches, this.weight);
		}
		this.flame.trail = this.stacks.trail(call);
		for (const field of ["view", "weight"])
			byId(`${field}s`).querySelectorAll("input")[this[field]].checked = true;
		this.draw();
		this.flame.revealMatch();
	}

	/* By function, or null with no search. A name in quotes must match whole. */
	findMatches() {
		const query = byId("search").value.trim();
		const [, exact] = /^"(.+)"$/s.exec(query) || [];
		const has = text => text.toLowerCase().includes(query.toLowerCase());
		return query ? this.data.functions.map(fn =>
			exact ? fn.name === exact : has(fn.name) || has(fn.place.replace(/:\d+$/, ""))) : null;
	}

	/* The flame graph zooms out until it holds every match. */
	search() {
		const matches = this.findMatches();
		const common = matches && this.costs.commonCall(matches, this.weight);
		if (matches && this.costs.matched(matches, this.weight))
			this.flame.trail = this.flame.trail.filter(node => this.stacks.isInside(common, node));
		this.forgetRows();
		this.draw();
		this.flame.revealMatch();
	}

	recount() {
		this.costs = new Costs(this.data, this.stacks, this.scope);
		this.draw();
	}

	draw() {
		const matches = this.findMatches();
		this.describeScope(matches);
		byId("profile-keys").textContent = VIEWS[this.view][1];
		byId("flame").hidden = this.view !== FLAME;
		byId("calls").hidden = this.view === FLAME;
		byId("neighbours").replaceChildren();
		if (this.view === FLAME) {
			this.flame.show(this.costs, this.weight, matches);
			return;
		}
		new CallTable(byId("calls"), this.data.functions, this.tableView(matches),
			this.memories[this.view]);
		if (this.chosen !== undefined)
			this.showNeighbours(this.chosen);
	}

	describeScope(matches) {
		const {scope, costs, weight, data} = this;
		const whole = costs.whole[weight];
		const [start, end] = scope.range.map(time => duration(time, data.bin_ns / 10));
		const labels = [...scope.threads].map(thread => data.threads[thread].label);
		const threads = labels.length > 3 ? count(labels.length, "thread") : labels.join(", ");
		const found = matches && costs.matched(matches, weight);
		const line = byId("scope");
		line.replaceChildren(`${WEIGHTS[weight][1]}. ${duration(whole)} in all` +
			(scope.bins ? ` from ${start} to ${end}` : "") + (threads && ` in ${threads}`) +
			(found ? `, ${duration(found)} (${share(found, whole)}) of it in matches.` : "."),
		...matches ? this.suggest(matches, found) : []);
		[line.dataset.from, line.dataset.to] = scope.range;
		byId("clear-selection").hidden = scope.isEmpty;
	}

	/* Says why a search found nothing here, and where else it finds something. */
	suggest(matches, found) {
		const {data, costs, scope} = this;
		const query = byId("search").value.trim();
		const other = WEIGHTS.find((_, weight) => costs.matched(matches, weight) > 0);
		const reason = !matches.includes(true) ? " No function matches." :
			other ? ` The matches have no such time. Try ${other[0]}.` :
				scope.isEmpty ? " The matches have no time." :
					" The matches lie outside the selection.";
		const rows = data.threads.some(thread => thread.command) ? matchingRows(data, query) : [];
		const threads = rows.length <= MOST_LINKED_THREADS ? rows : [];
		const link = linkTo("timeline", {rows: query, threads},
			`Show the ${count(rows.length, "matching row")} of the timeline`);
		return [found ? "" : reason, ...rows.length ? [" ", link] : []];
	}

	tableView(matches) {
		const {costs, weight} = this;
		const self = {title: "Self", key: "self", weight};
		const total = {title: "Total", key: "total", weight};
		const view = {
			whole: costs.whole,
			matches,
			keeps: (row, depth) => !matches || depth > 0 || matches[row.fn],
			opens: () => false,
			choose: row => this.showNeighbours(row.fn),
		};
		if (this.view === BOTTOM_UP) {
			const opens = (row, depth) => depth > 0 ? undefined : false;
			const rows = costs.bottomUp(matches);
			return {...view, rows, columns: [self], keeps: () => true, opens};
		}
		if (this.view === FLAT) {
			const other = weight === CPU ? WALL : CPU;
			const beside = {title: `Self by ${WEIGHTS[other][0]}`, key: "self", weight: other};
			return {...view, rows: costs.flat(), columns: [self, total, beside]};
		}
		return {...view, rows: costs.topDown(), columns: [total, self], ...this.pruning(matches)};
	}

	/* A search of the top-down tree shows the ways to each match, and all that is under one. */
	pruning(matches) {
		if (!matches)
			return {opens: () => undefined};
		const leads = this.costs.leadsTo(matches);
		const inside = this.stacks.through(matches);
		return {
			keeps: row => leads[row.node] || inside[row.node],
			opens: row => row.children().some(child => leads[child.node]),
		};
	}

	showNeighbours(fn) {
		const {weight, costs, data: {functions}} = this;
		const list = (title, rows) => table({}, [[title], ["Time in the calls", "number"]], rows
			.filter(row => row.total[weight] > 0)
			.sort((a, b) => b.total[weight] - a.total[weight])
			.slice(0, MOST_NEIGHBOURS)
			.map(row => element("tr", {},
				element("td", {title: functions[row.fn].name}, functions[row.fn].short),
				costCell(row.total[weight], costs.whole[weight]))));
		this.chosen = fn;
		const {callers, callees} = costs.neighbours(fn);
		byId("neighbours").replaceChildren(element("h3", {}, functions[fn].name),
			list("Called by", callers), list("Calls", callees));
	}
}
