import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Kafka's own client, between a topic and a file with a line for each message. After the broker come any number of
 * "produce TOPIC FILE COMPRESSION" and "consume TOPIC FILE". A line is a value, or a key, a tab and a value.
 */
public class KafkaPeer {
  public static void main(String[] args) throws Exception {
    for (int at = 1; at < args.length; ) {
      if (args[at++].equals("produce")) produce(args[0], args[at++], args[at++], args[at++]);
      else consume(args[0], args[at++], args[at++]);
    }
  }

  static void produce(String broker, String topic, String file, String compression) throws Exception {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", broker, "compression.type", compression, "batch.size", 256 * 1024);
    var failure = new AtomicReference<Exception>();
    try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        var lines = Files.newBufferedReader(Path.of(file))) {
      for (String line; (line = lines.readLine()) != null; ) {
        int tab = line.indexOf('\t');
        byte[] key = tab < 0 ? null : line.substring(0, tab).getBytes(UTF_8);
        var message = new ProducerRecord<>(topic, key, line.substring(tab + 1).getBytes(UTF_8));
        producer.send(message, (where, thrown) -> failure.compareAndSet(null, thrown));
      }
    }
    if (failure.get() != null) throw failure.get();
  }

  /** One partition after another. */
  static void consume(String broker, String topic, String file) throws Exception {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", broker, "isolation.level", "read_committed", "fetch.max.wait.ms", 10);
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        var out = new BufferedOutputStream(new FileOutputStream(file), 1 << 16)) {
      for (int number = 0; number < consumer.partitionsFor(topic).size(); number++) {
        var partition = new TopicPartition(topic, number);
        var only = java.util.List.of(partition);
        consumer.assign(only);
        consumer.seekToBeginning(only);
        for (long end = consumer.endOffsets(only).get(partition); consumer.position(partition) < end; ) {
          for (var message : consumer.poll(Duration.ofSeconds(1))) {
            if (message.key() != null) {
              out.write(message.key());
              out.write('\t');
            }
            out.write(message.value());
            out.write('\n');
          }
        }
      }
    }
  }
}
