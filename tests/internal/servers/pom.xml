<!-- The broker that "make test-kafka" and "make bench" run. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>transom</groupId>
  <artifactId>test-broker</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>4.1.0</version>
    </dependency>
  </dependencies>
</project>
