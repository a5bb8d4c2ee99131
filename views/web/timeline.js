/* The timeline's state: which times and rows are in view, and where the cursor is. */
/* global byId, element, clamp, count, readNumbers, stateWords */
/* global Track, Painter, Moment, Highlight */
/* exported Timeline, matchingRows */

const NARROWEST_VIEW_NS = 100;
const ROWS_HEIGHT = 420;
const THIN_ROWS_HEIGHT = 630;
const LEAST_ROW = 20;
/* The check boxes: their keys in the URL, and their ids. */
const SWITCHES = {wakeups: "show-wakeups", path: "path-only", thin: "compact"};

/* The threads whose name, command or target has `query` in it, in any letter case. A query in
 * double quotes must be the whole of one. */
function matchingRows(data, query) {
	const wanted = query.trim().toLowerCase();
	const [, whole] = /^"(.+)"$/s.exec(wanted) || [];
	const matches = text => whole ? text === whole : text.includes(wanted);
	return data.rows.filter(thread => {
		const {label, process_name: name, command} = data.threads[thread];
		return [label, name, command, data.target_of[thread]]
			.some(text => text && matches(text.toLowerCase()));
	});
}

class Timeline {
	constructor(data, stacks, scope) {
		Object.assign(this, {data, stacks, scope, start: data.start_ns, end: data.end_ns});
		this.box = byId("tracks");
		this.canvas = this.box.querySelector("canvas");
		this.path = new Track(data, data.path);
		this.tracks = new Map();
		this.hasCommands = data.threads.some(thread => thread.command);
		this.isCrowded = data.rows.length * LEAST_ROW > ROWS_HEIGHT;
		this.cursor = null;    /* {thread, time} */
		this.dragged = null;   /* the times between which a selection is being made */
		this.highlight = null;
		this.rows = [];
		for (const option of document.querySelectorAll(".crowded"))
			option.hidden = !this.isCrowded;
		byId("row-search").hidden = !this.isCrowded && !this.hasCommands;
		this.addLegend();
	}

	save() {
		const {data, cursor, highlight} = this;
		const isZoomed = this.start > data.start_ns || this.end < data.end_ns;
		return {
			light: highlight ? highlight.key : undefined,
			zoom: (isZoomed || Boolean(highlight)) && [this.start, this.end].map(Math.round),
			rows: byId("row-search").value,
			cursor: cursor ? [cursor.thread, Math.round(cursor.time)] : undefined,
			...Object.fromEntries(Object.entries(SWITCHES).map(([key, id]) => [key,
				byId(id).checked !== byId(id).defaultChecked && Number(byId(id).checked)])),
		};
	}

	/* Without a `zoom`, the view is that of the highlight, or else of the rows searched for. */
	restore(values) {
		const {data} = this;
		for (const [key, id] of Object.entries(SWITCHES))
			byId(id).checked = key in values ? values[key] === "1" : byId(id).defaultChecked;
		byId("row-search").value = values.rows || "";
		this.highlight = Highlight.find(this, values.light);
		const zoom = readNumbers(values.zoom);
		if (zoom.length === 2)
			this.show(...zoom);
		else if (this.highlight)
			this.frame(...this.highlight.extent);
		else
			this.show(data.start_ns, data.end_ns);
		this.box.scrollTop = 0;
		this.chooseRows();
		if (values.rows && !zoom.length && !this.highlight)
			this.frameRows();
		const [thread, time] = readNumbers(values.cursor);
		this.setCursor(this.rowOf.has(thread) && time >= 0 ? {thread, time} : null);
	}

	/* Applies the reader's choices. Of many rows, a highlight leaves only its own. */
	chooseRows() {
		const {highlight} = this;
		const onPath = byId("path-only").checked && new Set(this.path.slices.map(leg => leg.other));
		const lit = this.isCrowded && highlight && !highlight.byThread.has(0) && highlight.byThread;
		this.chosen = matchingRows(this.data, byId("row-search").value)
			.filter(thread => (!onPath || onPath.has(thread)) && (!lit || lit.has(thread)));
		this.draw();
		if (this.cursor && !this.chosen.includes(this.cursor.thread))
			this.setCursor(null);
	}

	frameRows() {
		const lives = this.chosen.map(thread => this.data.threads[thread]);
		if (lives.length) {
			this.frame(lives.reduce((first, life) => Math.min(first, life.start_ns), Infinity),
				lives.reduce((last, life) => Math.max(last, life.end_ns), 0));
		}
	}

	clearHighlight() {
		this.highlight = Highlight.find(this, null);
		this.chooseRows();
	}

	/* Of the chosen threads, those that were alive in the time in view have a row. */
	listRows() {
		const {threads, rows: all} = this.data;
		this.rows = this.chosen.filter(thread =>
			threads[thread].start_ns < this.end && threads[thread].end_ns > this.start);
		this.rowOf = new Map(this.rows.map((thread, row) => [thread, row]));
		const some = this.rows.length < all.length;
		byId("row-count").textContent = !some ? "" :
			`${this.rows.length.toLocaleString("en")} of ${count(all.length, "row")}`;
	}

	get showsWakeups() {
		return byId("show-wakeups").checked;
	}

	noteWakeups(tooMany) {
		byId("wakeup-legend").lastChild.textContent =
			tooMany ? "wake-ups: zoom in to see them" : "wake-up (dashed: inferred)";
	}

	addLegend() {
		const entry = (colour, text, shape, id) => {
			const swatch = element("i", {class: shape});
			swatch.style.background = `var(--${colour})`;
			return element("li", {id}, swatch, text);
		};
		byId("legend").append(
			...this.data.states
				.map((name, state) => entry(name, stateWords(this.data, {state})))
				.filter((_, state) => this.data.state_ns[state] > 0),
			entry("ink", "critical path", "line"),
			entry("arrow", "wake-up", "line", "wakeup-legend"));
	}

	trackOf(thread) {
		if (!this.tracks.has(thread))
			this.tracks.set(thread, new Track(this.data, this.data.threads[thread].slices));
		return this.tracks.get(thread);
	}

	draw() {
		this.listRows();
		const most = Math.max(this.chosen.length, 1); /* so that zooming moves nothing below */
		const thin = byId("compact").checked;
		const room = thin ? THIN_ROWS_HEIGHT : ROWS_HEIGHT;
		const row = clamp(Math.floor(room / most), thin ? 1 : LEAST_ROW, thin ? 12 : 28);
		const rowsTop = 94;
		const height = rowsTop + Math.min(most * row, room);
		this.box.style.height = this.canvas.style.height = `${height}px`;
		const extent = Math.max(rowsTop + this.rows.length * row, height);
		byId("tracks-extent").style.height = `${extent}px`;
		const width = Math.max(this.box.clientWidth, 200);
		const gutter = Math.round(clamp(width * (this.hasCommands ? 0.16 : 0.1), 100, 280));
		const scroll = this.box.scrollTop; /* slow to read, and needed for every slice */
		this.layout = {width, height, gutter, levelTop: 18, pathTop: 64, rowsTop, row, scroll};
		new Painter(this, this.canvas).paint();
		byId("zoom-selection").disabled = !this.scope.bins;
		Object.assign(this.box.dataset, {from: this.start, to: this.end, rows: this.rows.length});
	}

	drawSoon() {
		cancelAnimationFrame(this.request);
		this.request = requestAnimationFrame(() => this.draw());
	}

	xOf(time) {
		const {gutter, width} = this.layout;
		return gutter + (width - gutter) * (time - this.start) / (this.end - this.start || 1);
	}

	timeOf(x) {
		const {gutter, width} = this.layout;
		return this.start + (this.end - this.start) * clamp((x - gutter) / (width - gutter), 0, 1);
	}

	/* NaN for a thread that has no row. */
	topOf(thread) {
		return this.layout.rowsTop + this.rowOf.get(thread) * this.layout.row - this.layout.scroll;
	}

	threadAt(y) {
		const {rowsTop, row} = this.layout;
		return y >= rowsTop && this.rows[Math.floor((y - rowsTop + this.box.scrollTop) / row)];
	}

	visibleRows() {
		const {height, rowsTop, row} = this.layout;
		const first = Math.floor(this.box.scrollTop / row);
		const last = first + Math.ceil((height - rowsTop) / row);
		return this.rows.slice(first, last + 1).map(thread => ({
			thread,
			top: this.topOf(thread),
			slices: this.trackOf(thread).between(this.start, this.end),
		}));
	}

	show(start, end) {
		const {start_ns: first, end_ns: last} = this.data;
		const length = Math.min(Math.max(end - start, NARROWEST_VIEW_NS), last - first);
		this.start = clamp(start, first, last - length);
		this.end = this.start + length;
		this.drawSoon();
	}

	/* Shows a stretch of time with a margin around it. */
	frame(start, end) {
		const margin = (end - start) / 10;
		this.show(start - margin, end + margin);
	}

	/* Keeps `time` in place: by default the cursor's, or else the middle. */
	zoom(factor, time = this.cursor ? this.cursor.time : NaN) {
		const fixed = time >= this.start && time <= this.end ? time : (this.start + this.end) / 2;
		const scale = Math.max(1 / factor, NARROWEST_VIEW_NS / (this.end - this.start));
		this.show(fixed - (fixed - this.start) * scale, fixed + (this.end - fixed) * scale);
	}

	pan(views) {
		const shift = views * (this.end - this.start);
		this.show(this.start + shift, this.end + shift);
	}

	/* Null where the thread has no slice. */
	momentAt(thread, time) {
		const track = this.trackOf(thread);
		return track.at(time) && new Moment(this.data, this.stacks, thread, track, time);
	}

	get cursorMoment() {
		return this.cursor && this.momentAt(this.cursor.thread, this.cursor.time);
	}

	/* Brings the cursor into view. Null takes it away. */
	setCursor(cursor) {
		const panel = byId("cursor");
		this.cursor = cursor;
		panel.replaceChildren();
		this.drawSoon();
		if (!cursor)
			return;
		const {thread, time} = cursor;
		const moment = this.cursorMoment;
		const lines = moment ? moment.describe() :
			[`${this.data.threads[thread].label}: nothing here`];
		panel.append(...lines.map(line => element("div", {}, line)));
		const click = () => this.goToWaker();
		if (moment && this.chosen.includes(moment.state.other))
			panel.append(element("button", {class: "link", click}, "Go to waker"));

		const half = (this.end - this.start) / 2;
		if (time < this.start || time > this.end)
			this.show(time - half, time + half);
		this.draw();
		const {rowsTop, height, row} = this.layout;
		const top = this.topOf(thread);
		this.box.scrollTop += top - clamp(top, rowsTop, height - row) || 0;
	}

	goToWaker() {
		const {state} = this.cursorMoment || {};
		if (state && this.chosen.includes(state.other)) {
			const time = Math.min(state.end, this.data.threads[state.other].end_ns) - 1;
			this.setCursor({thread: state.other, time});
		}
		this.box.focus();
	}
}
