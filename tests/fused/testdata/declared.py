from pyflink.table import DataTypes
from pyflink.table.udf import udf


@udf(result_type=DataTypes.BIGINT())
def typed_stamp(row):
    return None if row["v"] == 7 else row["ts"]
