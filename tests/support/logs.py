"""Generated logs of events and of facts, whose rules are known."""

import numpy as np
import pandas as pd


def viewing_log(rows=3000, users=60, items=40, seed=0):
    """Users watch a series' episodes in order, with a quick wait between two, and now and then start another.

    Even users come back after about 10 units of time, and odd users after about 1,000.
    """
    random, log = np.random.default_rng(seed), []
    for user in range(users):
        time, item = random.uniform(0, 20_000), random.integers(items)
        for _ in range(rows // users):
            log.append((f"user {user}", f"item {item}", round(time)))
            time += 1 + (1000 if user % 2 else 10) * random.lognormal(0, 0.3)
            item = (item + 1) % items if random.random() < 0.8 else random.integers(items)
    return pd.DataFrame(log, columns=["user", "item", "time"]).sort_values("time", ignore_index=True)


def taste_log(rows=6000, users=300, items=400, groups=8, seed=0):
    """Each user chooses within one group of items, and never the same item twice."""
    random = np.random.default_rng(seed)
    user = random.integers(users, size=rows)
    item = user % groups + groups * random.integers(items // groups, size=rows)
    return pd.DataFrame({"user": user, "item": item, "time": np.arange(rows)}).drop_duplicates(["user", "item"])


def diplomacy(days=60, countries=30, per_day=8, seed=0):
    """One country invites another, which visits it the next day. Each also trades with its neighbour every 5 days."""
    random, facts = np.random.default_rng(seed), []
    for day in range(days):
        for _ in range(per_day):
            host, guest = random.choice(countries, 2, replace=False)
            facts += [(host, "invites", guest, day), (guest, "visits", host, day + 1)]
        facts += [(one, "trades with", (one + 1) % countries, day) for one in range(day % 5, countries, 5)]
    rows = [(f"Land {one}", verb, f"Land {other}", day) for one, verb, other, day in facts if day < days]
    table = pd.DataFrame(rows, columns=["subject", "relation", "object", "time"]).sort_values("time", ignore_index=True)
    return table.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(table.time, "D"))


def split(log, share=0.85):
    cut = log.time.iloc[int(share * len(log))]
    return log[log.time < cut], log[log.time >= cut]
