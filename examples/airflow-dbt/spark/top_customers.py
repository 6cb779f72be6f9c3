"""Writes the three best customers of the dbt model to a Parquet folder."""

import os

from pyspark.sql import SparkSession

env = os.environ
spark = (
    SparkSession.builder.appName("top_customers")
    .config("spark.extraListeners", "io.openlineage.spark.agent.OpenLineageSparkListener")
    .config("spark.openlineage.namespace", env["OPENLINEAGE_NAMESPACE"])
    .config("spark.openlineage.transport.type", "http")
    .config("spark.openlineage.transport.url", env["OPENLINEAGE_URL"])
    .config("spark.openlineage.transport.auth.type", "api_key")
    .config("spark.openlineage.transport.auth.apiKey", env["OPENLINEAGE_API_KEY"])
    .getOrCreate()
)

revenue = spark.read.jdbc(
    f"jdbc:postgresql://{env['PGHOST']}:{env['PGPORT']}/{env['PGDATABASE']}",
    "marts.customer_revenue",
    properties={"driver": "org.postgresql.Driver", "user": env["PGUSER"], "password": env.get("PGPASSWORD", "")},
)
best = revenue.orderBy(revenue.revenue.desc()).limit(3)
best.selectExpr("customer_id", "round(revenue) as spend").write.mode("overwrite").parquet("top_customers")
spark.stop()
