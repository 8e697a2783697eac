"""Score a table with Spark:  python examples/score_with_spark.py MODEL DATA.csv"""

import sys

from pyspark.sql import SparkSession, functions

import tree2rules as t2r


def scored(frame, model):
    """The frame with a `prediction` column. Spark runs plain SQL: its workers need no Python."""
    return frame.withColumn("prediction", functions.expr(model.to_sql("spark")))


if __name__ == "__main__":
    spark = SparkSession.builder.getOrCreate()
    rows = spark.read.csv(sys.argv[2], header=True, inferSchema=True)
    scored(rows, t2r.load(sys.argv[1])).groupBy("prediction").count().show()
