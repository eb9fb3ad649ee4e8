from greedyq.problems.schema import Control, Details, Label, Node, Options, detail, option


class TeamOptions(Options):
    team_count: int = option("How many teams there are.", Control("Teams"), required=True, ge=2)
    captains: list[Label] | None = option("The nodes that lead their teams.", Control("Captains"))


class TeamDetails(Details):
    leaders: list[Node] | None = detail("The captains.")

    def remarks(self):
        return {"Leaders": self.leaders}
