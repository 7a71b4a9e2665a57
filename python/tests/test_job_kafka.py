import pickle

import pytest

from transom._job import verdicts
from transom._job.kafka import (
    FlinkKafkaConsumer,
    FlinkKafkaProducer,
    KafkaOffsetsInitializer,
    KafkaRecordSerializationSchema,
    KafkaSink,
    KafkaSource,
)
from transom._job.schemas import SimpleStringSchema
from transom.types import Types

LOGIN = {"bootstrap.servers": "SASL_SSL://a:1, b:2", "security.protocol": "sasl_ssl", "sasl.mechanism": "PLAIN"}
SHADED = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule"


@pytest.fixture(autouse=True)
def no_verdicts(monkeypatch):
    monkeypatch.setattr(verdicts, "_refusals", {})
    monkeypatch.setattr(verdicts, "_ignored", {})


def consumer(properties):
    return FlinkKafkaConsumer("in", SimpleStringSchema(), {**LOGIN, **properties})


def builder():
    source = KafkaSource.builder().set_bootstrap_servers("a:1").set_topics("in")
    return source.set_value_only_deserializer(SimpleStringSchema())


@pytest.mark.parametrize(
    ("entry", "password"),
    [
        (f'{SHADED} required username="ann" password="open sesame";', "open sesame"),
        ("\n  ScramLoginModule required\n  password = 'a\"; username=x'\n  username=ann;", 'a"; username=x'),
        (r'PlainLoginModule required username="ann" password="a\\b\"c\101";', 'a\\b"cA'),
    ],
)
def test_a_login_is_read_from_its_jaas_entry(entry, password):
    settings = consumer({"sasl.jaas.config": entry})._reading().settings
    assert settings["sasl"] == {"mechanism": "PLAIN", "user": "ann", "password": password}
    assert settings["brokers"] == "a:1,b:2"
    assert verdicts.refusals() == []


def test_a_password_is_in_no_pickle_and_no_message():
    properties = {**LOGIN, "sasl.jaas.config": 'Krb5LoginModule required password="sesame";', "sasl.password": "sesame"}
    source, sink = consumer(properties), FlinkKafkaProducer("out", SimpleStringSchema(), properties)
    unbuilt = builder().set_properties(properties)
    shown = repr([source._reading(), sink._writing(Types.STRING()), vars(source), vars(sink), vars(unbuilt)])
    assert b"sesame" not in pickle.dumps([source, sink, unbuilt])
    assert "sesame" not in shown + str(verdicts.refusals())
    assert "PlainLoginModule" in verdicts.refusals()[0]
    assert verdicts.take_ignored() == ["the Kafka property sasl.password"]


@pytest.mark.parametrize(
    ("call", "refusal"),
    [
        (lambda: consumer({"sasl.mechanism": "GSSAPI"})._reading(), "the sasl.mechanism GSSAPI"),
        (lambda: consumer({"security.protocol": "TLS"})._reading(), "must be one of PLAINTEXT"),
        (lambda: consumer({"interceptor.classes": "Mine"}), "interceptor.classes"),
        (lambda: builder().set_bootstrap_servers("").build()._reading(), "bootstrap.servers"),
        (lambda: builder().set_topic_pattern("in.*").build()._reading(), "set_topics"),
        (lambda: builder().set_topics(["a", "b"]).build(), "needs its topics"),
        (lambda: builder().set_bounded(KafkaOffsetsInitializer.committed_offsets()).build()._reading(), "group.id"),
        (lambda: KafkaRecordSerializationSchema.builder().set_topic_selector(str), "filter the stream"),
        (lambda: KafkaSink.builder().set_record_serializer(SimpleStringSchema()), "set_record_serializer"),
        (lambda: FlinkKafkaProducer("out", SimpleStringSchema(), {}).set_log_failures_only(True), "drops no record"),
    ],
)
def test_refusals(call, refusal):
    call()
    (said,) = verdicts.refusals()
    assert said.startswith("test_job_kafka.py:")
    assert refusal in said
