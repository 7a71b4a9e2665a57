def plus_one(row):
    return {"k": row.k, "v": row.v + 1, "ts": row.ts}


def is_kept(row):
    return row["v"] % 5 != 0


def thrice(row):
    return [{**row, "v": row["v"] + more} for more in range(3)]


def key(row):
    return row["k"], row["v"] % 2


def stamp(row):
    return row["ts"]
