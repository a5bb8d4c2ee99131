/* Paints a timeline.
 *
 * Each track is first reduced to the time that every column of pixels spends in every state. So
 * a pixel that holds a thousand spans shows their mix, and not whichever was painted last. */
/* global element, duration, clamp, findLabels, labelOf */
/* exported Painter */

const MOST_ARROWS = 300; /* more would hide the states */
const MOST_RISERS = 100;
const THIN_ROW = 8; /* pixels */
const FONT = "12px system-ui, sans-serif";

class Painter {
	constructor(timeline, canvas) {
		const scale = devicePixelRatio;
		const style = getComputedStyle(canvas);
		this.timeline = timeline;
		this.data = timeline.data;
		this.layout = timeline.layout;
		this.colour = name => style.getPropertyValue(`--${name}`);
		this.fills = this.data.states.map(this.colour);
		this.inks = this.data.states.map(state => this.colour(`on-${state}`));
		this.x = time => timeline.xOf(time);
		canvas.width = this.layout.width * scale;
		canvas.height = this.layout.height * scale;
		this.pen = canvas.getContext("2d");
		this.pen.scale(scale, scale);
		this.pen.font = FONT;
		this.pen.textBaseline = "middle";
	}

	paint() {
		const {timeline, layout: {gutter, width, height, levelTop, pathTop, rowsTop, row}} = this;
		const rows = timeline.visibleRows();
		const path = timeline.path.between(timeline.start, timeline.end);
		const barHeight = row - (row >= 14 ? 5 : row >= 4 ? 1 : 0);
		this.paintAxis();
		this.text("Parallelism", 6, (levelTop + pathTop) / 2 - 3, gutter, this.colour("ink"));
		this.text("Critical path", 6, pathTop + 10, gutter, this.colour("ink"));
		this.clipped(gutter, 0, width, rowsTop, () => {
			this.paintLevels(levelTop, pathTop - levelTop - 6);
			this.paintMarks(levelTop, rowsTop - levelTop);
			this.paintStates(path, pathTop, 20);
			this.paintLabels(path, pathTop, 20, true);
		});
		this.clipped(0, rowsTop, gutter, height, () => rows.forEach(at => this.paintName(at)));
		this.clipped(gutter, rowsTop, width, height, () => {
			if (barHeight < THIN_ROW && rows.length)
				this.paintThinRows(rows, barHeight);
			for (const {slices, top} of barHeight < THIN_ROW ? [] : rows) {
				this.paintStates(slices, top, barHeight);
				if (barHeight >= 12)
					this.paintLabels(slices, top, barHeight, false);
			}
			if (timeline.highlight)
				rows.forEach(at => this.paintHighlight(at, barHeight));
			this.paintPath(path, barHeight);
			if (timeline.showsWakeups && barHeight >= 4)
				this.paintWakeups(rows, barHeight);
			this.paintCursor(barHeight);
		});
		this.clipped(gutter, levelTop, width, height, () => this.paintSelection());
	}

	clipped(left, top, right, bottom, paint) {
		this.pen.save();
		this.pen.beginPath();
		this.pen.rect(left, top, right - left, bottom - top);
		this.pen.clip();
		paint();
		this.pen.restore();
	}

	box(colour, left, top, width, height) {
		this.pen.fillStyle = colour;
		this.pen.fillRect(left, top, width, height);
	}

	/* A `halo` keeps the text legible over stripes. */
	text(text, left, middle, room, colour, halo) {
		const width = this.pen.measureText(text).width;
		const kept = Math.floor(text.length * (room - 12) / width);
		const fitted = width <= room ? text : `${text.slice(0, kept)}\u2026`;
		if (width > room && kept < 3)
			return;
		if (halo) {
			Object.assign(this.pen, {strokeStyle: halo, lineWidth: 3, lineJoin: "round"});
			this.pen.strokeText(fitted, left, middle, room);
		}
		this.pen.fillStyle = colour;
		this.pen.fillText(fitted, left, middle, room);
	}

	paintAxis() {
		const {timeline: {start, end}, layout: {gutter, width, height}} = this;
		const least = Math.max(1, (end - start) * 110 / (width - gutter));
		const decade = 10 ** Math.floor(Math.log10(least));
		const step = [1, 2, 5, 10].map(digit => digit * decade).find(size => size >= least);
		for (let time = Math.ceil(start / step) * step; time < end; time += step) {
			const x = Math.round(this.x(time));
			this.box(this.colour("rule"), x, 0, 1, height);
			if (x + 50 < width)
				this.text(duration(time, step), x + 4, 8, 106, this.colour("muted"));
		}
	}

	/* Calls `add` with each column that [start, end) touches, and how much of it that covers. */
	spread(start, end, add) {
		const {gutter, width} = this.layout;
		const left = Math.max(this.x(start), gutter), right = Math.min(this.x(end), width);
		for (let column = Math.floor(left); column < right; column++)
			add(column, Math.min(right, column + 1) - Math.max(left, column));
	}

	paintLevels(top, height) {
		const {data, layout: {gutter, width}} = this;
		const means = new Float32Array(width);
		let most = data.cpus;
		for (let at = 0, time = data.start_ns; at < data.levels.length; at += 2) {
			const level = data.levels[at + 1] / 100;
			most = Math.max(most, Math.ceil(level));
			this.spread(time, time += data.levels[at],
				(column, part) => means[column] += part * level);
		}
		const fill = this.colour("level");
		means.forEach((mean, x) => this.box(fill, x, top + height, 1, -height * mean / most));
		this.box(this.colour("rule"), gutter, top, width, 1);
		this.text(String(most), gutter + 4, top + 8, 60, this.colour("ink"));
	}

	paintMarks(top, height) {
		const [ink, card] = ["ink", "card"].map(this.colour);
		const places = this.data.marks.map(mark => Math.round(this.x(mark.time_ns)));
		this.data.marks.forEach(({name}, i) => {
			const next = i + 1 < places.length ? places[i + 1] : Infinity;
			if (next === places[i] || places[i] < 0 || places[i] > this.layout.width)
				return;
			this.box(ink, places[i], top, 1, height);
			const room = Math.min(next - places[i] - 8, 200);
			this.text(name, places[i] + 4, top + 24, room, ink, card);
		});
	}

	/* By column and state: the part of the column that the slices spend in that state. */
	coverOf(slices) {
		const states = this.fills.length;
		const {timeline: {start: first, end: last}, layout: {gutter, width}} = this;
		const scale = (width - gutter) / (last - first || 1);
		const cover = new Float32Array(width * states);
		/* As spread(), but with no calls: this runs for every slice in view. */
		for (const {start, end, state, mix} of slices) {
			const left = gutter + Math.max(start - first, 0) * scale;
			const right = Math.min(gutter + (end - first) * scale, width);
			for (let column = Math.floor(left); column < right; column++) {
				const part = Math.min(right, column + 1) - Math.max(left, column);
				if (!mix)
					cover[column * states + state] += part;
				for (let each = 0; mix && each < states; each++)
					cover[column * states + each] += part * mix[each] / 1000;
			}
		}
		return cover;
	}

	/* A thin row has no room to divide a column among states, so it blends their colours. All such
	 * rows go into one image, which is far quicker than a box for each column. */
	paintThinRows(rows, barHeight) {
		const {width} = this.layout;
		const states = this.fills.length;
		const colours = this.fills.map(fill => fill.match(/\w\w/g).map(hex => parseInt(hex, 16)));
		const image = new ImageData(width, rows.length);
		rows.forEach(({slices}, row) => {
			const cover = this.coverOf(slices);
			for (let x = 0, at = 4 * row * width; x < width; x++, at += 4) {
				let red = 0, green = 0, blue = 0, whole = 0;
				for (let state = 0; state < states; state++) {
					const part = cover[x * states + state];
					red += part * colours[state][0];
					green += part * colours[state][1];
					blue += part * colours[state][2];
					whole += part;
				}
				image.data[at] = red / whole;
				image.data[at + 1] = green / whole;
				image.data[at + 2] = blue / whole;
				image.data[at + 3] = 255 * whole;
			}
		});
		const source = element("canvas", {width, height: rows.length});
		source.getContext("2d").putImageData(image, 0, 0);
		this.pen.imageSmoothingEnabled = false;
		rows.forEach(({top}, row) =>
			this.pen.drawImage(source, 0, row, width, 1, 0, top, width, barHeight));
	}

	paintStates(slices, top, height) {
		const states = this.fills.length;
		const {gutter, width} = this.layout;
		const cover = this.coverOf(slices);
		/* From the bottom up, each state takes its share of the column. Equal ones share a box. */
		const round = part => Math.round(part * height);
		const filled = new Float32Array(width);
		for (let state = 0; state < states; state++) {
			this.pen.fillStyle = this.fills[state];
			for (let x = gutter, from = gutter, low = 0, high = 0; x <= width; x++) {
				const nextLow = round(filled[x]);
				const nextHigh = round(filled[x] += cover[x * states + state]);
				if (nextLow === low && nextHigh === high)
					continue;
				if (high > low)
					this.pen.fillRect(from, top + height - high, x - from, high - low);
				[from, low, high] = [x, nextLow, nextHigh];
			}
		}
	}

	paintLabels(slices, top, height, onPath) {
		const {timeline, layout: {gutter, width}} = this;
		for (const label of findLabels(timeline, slices, onPath)) {
			const left = Math.max(this.x(label.start), gutter);
			const right = Math.min(this.x(label.end), width);
			const command = onPath && this.data.threads[label.other].process_name;
			for (const edge of [left, right].filter(x => x > gutter && x < width))
				this.box(this.colour("card"), Math.round(edge) - 0.5, top, 0.5, height);
			const words = [command, labelOf(this.data, timeline.stacks, label)].filter(Boolean);
			this.text(words.join(": "), left + 4, top + height / 2 + 0.5, right - left - 8,
				this.inks[label.state], this.fills[label.state]);
		}
	}

	paintName({thread, top}) {
		const {gutter, row} = this.layout;
		const {label, process, process_name: name} = this.data.threads[thread];
		const selected = this.timeline.scope.threads.has(thread);
		if (selected)
			this.box(this.colour("accent"), 0, top, gutter - 4, row - 1);
		if (row < 14)
			return;
		/* A process's first row has the process's name, and its other threads are indented. */
		const {rows, rowOf} = this.timeline;
		const above = this.data.threads[rows[rowOf.get(thread) - 1] || 0];
		const leads = name && above.process !== process;
		const left = name && !leads ? 18 : 6;
		this.text(leads ? name : label, left, top + (row - 4) / 2, gutter - left - 8,
			this.colour(selected ? "card" : "muted"));
	}

	/* The rest of the row fades. A stretch narrower than a pixel still lights one. */
	paintHighlight({thread, top}, barHeight) {
		const {timeline, layout: {gutter, width}} = this;
		const lit = new Uint8Array(width + 1);
		for (const {start, end} of timeline.highlight.on(thread))
			this.spread(start, end, column => lit[column] = 1);
		const [faded, shade, edge] = ["card", "ink", "match"].map(this.colour);
		const thickness = Math.min(2, barHeight / 4);
		for (let from = gutter, x = gutter + 1; x <= width; x++) {
			if (lit[x] === lit[from] && x < width)
				continue;
			this.pen.globalAlpha = lit[from] ? 0.12 : 0.72;
			this.box(lit[from] ? shade : faded, from, top, x - from, barHeight);
			this.pen.globalAlpha = 1;
			for (const y of lit[from] ? [top, top + barHeight - thickness] : [])
				this.box(edge, from, y, x - from, thickness);
			from = x;
		}
	}

	/* A line under the thread that the path is on, with risers where it crosses to another. */
	paintPath(path, barHeight) {
		const ink = this.colour("ink");
		const thickness = clamp(this.layout.row / 6, 1, 3);
		const hops = path.filter((slice, i) => i && slice.other !== path[i - 1].other).length;
		let previous;
		for (let first = 0, last = 0; first < path.length; first = ++last) {
			while (last + 1 < path.length && path[last + 1].other === path[first].other &&
				path[last + 1].start === path[last].end)
				last++;
			const y = this.timeline.topOf(path[first].other) + barHeight;
			const [left, right] = [path[first].start, path[last].end]
				.map(time => clamp(this.x(time), 0, this.layout.width));
			if (y > this.layout.rowsTop && y < this.layout.height)
				this.box(ink, left, y, right - left, thickness);
			if (hops <= MOST_RISERS && first && path[first - 1].end === path[first].start)
				this.box(ink, left - 0.5, previous + thickness / 2, 1, y - previous);
			previous = y;
		}
	}

	paintWakeups(rows, barHeight) {
		const {timeline, data} = this;
		const arrows = [];
		for (const {thread, slices} of rows) {
			const {creator, start_ns: born} = data.threads[thread];
			if (creator && born >= timeline.start && born <= timeline.end)
				arrows.push([born, creator, thread, false]);
			for (const slice of slices.filter(each => each.other))
				arrows.push([slice.end, slice.other, thread, slice.inferred]);
		}
		if (arrows.length <= MOST_ARROWS)
			arrows.forEach(arrow => this.paintArrow(barHeight, ...arrow));
		timeline.noteWakeups(arrows.length > MOST_ARROWS);
	}

	paintArrow(barHeight, time, from, to, inferred) {
		const {pen} = this;
		const x = Math.round(this.x(time)) + 0.5;
		const [tail, tip] = [from, to].map(thread => this.timeline.topOf(thread) + barHeight / 2);
		const back = tip - 6 * Math.sign(tip - tail);
		if (Number.isNaN(tail))
			return;
		pen.lineWidth = 1;
		pen.strokeStyle = pen.fillStyle = this.colour("arrow");
		pen.setLineDash(inferred ? [3, 2] : []);
		pen.beginPath();
		pen.moveTo(x, tail);
		pen.lineTo(x, tip);
		pen.stroke();
		pen.beginPath();
		pen.moveTo(x, tip);
		pen.lineTo(x - 3.5, back);
		pen.lineTo(x + 3.5, back);
		pen.fill();
	}

	paintCursor(barHeight) {
		const {timeline, timeline: {cursorMoment: moment}, pen} = this;
		if (!moment)
			return;
		const [left, right] = [moment.piece.start, moment.piece.end]
			.map(time => clamp(this.x(time), 0, this.layout.width + 2));
		pen.setLineDash([]);
		pen.lineWidth = 2;
		pen.strokeStyle = this.colour("ink");
		pen.strokeRect(left, timeline.topOf(moment.thread) + 1, right - left, barHeight - 1);
	}

	/* What is not selected fades. */
	paintSelection() {
		const {timeline, layout: {width, height}} = this;
		const range = timeline.dragged || (timeline.scope.bins && timeline.scope.range);
		if (!range)
			return;
		const [left, right] = [Math.min(...range), Math.max(...range)]
			.map(time => clamp(this.x(time), 0, width + 2));
		this.pen.globalAlpha = 0.65;
		this.box(this.colour("card"), 0, 0, left, height);
		this.box(this.colour("card"), right, 0, width, height);
		this.pen.globalAlpha = 1;
		for (const edge of [left, right])
			this.box(this.colour("accent"), edge - 1, 0, 2, height);
	}
}
