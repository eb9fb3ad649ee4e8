// Draws an instance and its solution with Cytoscape, with pan and zoom by pointer and by keyboard.

export const MAX_DRAWN_NODES = 2000;
const MAX_LABELLED_NODES = 60; // in a drawing 360 pixels wide; the limit scales with the area
const PANS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };
const ZOOMS = { "+": 1.3, "=": 1.3, "-": 0.77, 0: 0 };

function style(size, side, labelled) {
  const width = Math.max(3, Math.min(15, (0.26 * side) / Math.sqrt(size)));
  const label = { label: "data(label)", "font-size": 11, color: "#1b2430", "text-margin-y": -2 };
  const rules = {
    node: {
      width, height: width, "background-color": "#fff", "border-color": "#566171", "border-width": width / 11,
      ...(labelled ? { ...label, "text-max-width": 120, "text-wrap": "ellipsis" } : {}),
    },
    edge: { width: 1.2, "line-color": "#aab3c0", "curve-style": "straight" },
    "node[?element]": { width: width / 2.5, height: width / 2.5, "background-color": "#566171" },
    "edge:loop": { "curve-style": "bezier" },
    "node.in": { shape: "rectangle", "background-color": "#d55e00", "border-color": "#8a3d00" },
    "node.out": { "background-color": "#566171" },
    "node.new": { "underlay-color": "#e69f00", "underlay-padding": 6, "underlay-opacity": 0.5 },
    "edge.cut": { "line-color": "#0072b2", width: 1.6 },
    "edge.uncut": { "line-style": "dashed" },
    "edge.leg": { "line-color": "#0072b2", width: Math.max(1.2, width / 7) },
    ".gone": { opacity: 0.12 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

export class GraphView {
  constructor(container, drawing, labelled = true) {
    const size = drawing.points.length, height = Math.max(0.01, ...drawing.points.map(([, y]) => y));
    const side = 0.88 * Math.min(container.clientWidth, container.clientHeight / height);
    this.indexOfLabel = new Map(drawing.nodes.map((label, at) => [label, at]));
    const nodes = drawing.points.map(([x, y], at) => ({
      data: { id: `n${at}`, label: String(drawing.nodes[at] ?? ""), element: at >= drawing.nodes.length },
      position: { x: side * x, y: -side * y },
    }));
    const edges = drawing.edges.map(([one, other]) => ({ data: { source: `n${one}`, target: `n${other}` } }));
    this.cy = cytoscape({
      container,
      elements: { nodes, edges },
      style: style(size, side, labelled && drawing.nodes.length <= MAX_LABELLED_NODES * (side / 360) ** 2),
      layout: { name: "preset", fit: false },
      autounselectify: true,
      boxSelectionEnabled: false,
      textureOnViewport: size > 500,
      minZoom: 0.2,
      maxZoom: 40,
    });
    this.zoom(0);
    this.cy.on("resize", () => this.zoom(0));
    container.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || !(event.key in PANS || event.key in ZOOMS)) return;
      event.preventDefault();
      if (event.key in PANS) this.cy.panBy({ x: PANS[event.key][0], y: PANS[event.key][1] });
      else this.zoom(ZOOMS[event.key]);
    };
  }

  node(label) {
    return this.cy.getElementById(`n${this.indexOfLabel.get(label)}`);
  }

  // Zooms by a factor. A factor of 0 fits the whole graph in the view.
  zoom(factor) {
    const { cy } = this;
    if (factor) cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
    else cy.fit(undefined, 14);
    if (!factor && cy.zoom() > 1.5) cy.zoom(1.5).center();
  }

  setTourEdges(legs) {
    this.cy.remove("edge.leg");
    const ends = ([one, other]) => ({ source: this.node(one).id(), target: this.node(other).id() });
    this.cy.add(legs.map((leg) => ({ data: ends(leg), classes: "leg" })));
  }

  // `sides` marks each edge as cut or not cut. `closed` is null unless the solution is a tour or a path.
  show(solution, sides, closed) {
    this.cy.batch(() => {
      this.cy.nodes().removeClass("in");
      for (const label of closed === null ? solution : solution.slice(0, 1)) this.node(label).addClass("in");
      if (closed !== null) {
        const legs = solution.map((label, at) => [label, solution[(at + 1) % solution.length]]);
        this.setTourEdges(closed ? legs : legs.slice(0, -1));
      } else if (sides) {
        for (const edge of this.cy.edges()) {
          edge.classes(edge.source().hasClass("in") === edge.target().hasClass("in") ? "uncut" : "cut");
        }
      }
    });
  }

  destroy() {
    this.cy.destroy();
  }
}
