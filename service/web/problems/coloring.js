// The fields are explained in ../problems.js.

import { groupTables } from "../groups.js";
import { count } from "../numbers.js";
import { seededRandint } from "../random.js";
import { csv, PEOPLE } from "../samples.js";

const EXAMS = (
  "Algebra Statistics Computing Physics Chemistry Biology Geology Geography Economics Law History Latin French " +
  "Drama Music Art"
).split(" ");

// Each student takes three related exams.
function enrolments() {
  const randint = seededRandint(4);
  return csv(
    "student,exam",
    PEOPLE.flatMap((student, at) =>
      [0, 1 + randint(2), 3 + randint(2)].map((step) => [student, EXAMS[(at + step) % EXAMS.length]]),
    ),
  );
}

export default {
  name: "Colouring",
  phrase: "colouring",
  question: "How few time slots avoid every clash?",
  needs: "It needs the pairs that clash, or sets such as each student's exams.",
  family: "edges",
  roles: ["source", "target", "label", "node_weight", "set", "element"],
  parts: ["node", "conflict"],
  headline: (_, { objective }) => `${count(objective, "group")} with no conflict inside`,
  tables: groupTables("Node", "Group"),
  legend: "Each colour is a group. No edge joins two nodes of one colour.",
  examples: [{ name: "An exam timetable", text: enrolments }],
};
