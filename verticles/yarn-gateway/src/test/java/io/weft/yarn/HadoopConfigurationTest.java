package io.weft.yarn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Refusal;
import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.Setting;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.QueueText;
import java.io.ByteArrayInputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares how Weft and Hadoop read properties. An @ stands for the scheduler's prefix. */
class HadoopConfigurationTest {
  private static final String PREFIX = "yarn.scheduler.capacity.";
  private static final List<String> NAMES = List.of("@a", "@b", "@c", "helper", " @a\n");
  private static final List<String> VALUES =
      List.of(
          "",
          " ",
          "40",
          " 90 ",
          "a",
          "${@a}",
          "${@b}x${@c}",
          "${helper}",
          "${@${helper}}",
          "${unknown}${helper}",
          "$${helper}",
          "${ helper}",
          "${}",
          "${env.WEFT_UNSET:-7}",
          "${env.WEFT_UNSET-}",
          "${env.WEFT_UNSET}",
          "${env.WEFT_UNSET:-${helper}}",
          "1&amp;2");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<property><name>@a</name><value>40</value><final>true</final></property><property><name>@a</name><value>90</value></property>",
        "<property><name>@a</name><final>true</final></property><property name='@a' value='90'/>",
        "<property name='@a' value='1'><value>2</value><value/></property>",
        "<property><name>@a</name><value>4<!-- no -->0</value></property>",
        "<property><name>@a</name><value><![CDATA[a<b]]></value></property>",
        "<property><name>@a</name><value>1<![CDATA[2]]>3</value></property>",
        "<property><name>@a</name><value>1<b>2</b>3</value></property>",
        "<property><name>@a</name><value xml:space='preserve'> </value></property>",
        "<property><name>@a</name><value>1</value><description>or <value>2</value></description></property>",
        "<property><value>1</value><name>@a</name><source>x</source><tag>y</tag></property>",
        "<configuration><property name='@a' value='1'/></configuration>",
        "<group><property name='@a' value='1'/></group> stray text <note/>",
        "<h:property xmlns:h='urn:h'><h:name>@a</h:name><h:value>1</h:value></h:property>",
        "<property><value>1</value></property><property><name/><value>1</value></property>",
        "<property name='@a' value='${@b}'/><property name='@b' value='${@a}'/>"
      })
  void aFileMeansWhatItMeansToHadoop(String body) {
    assertThat(byWeft("", body)).isEqualTo(byHadoop("", body));
  }

  @Test
  void soDoRandomPairsOfFiles() {
    long seed = Long.getLong("seed", 0);
    System.out.println("HadoopConfigurationTest -Dseed=" + seed);
    Random random = new Random(seed);
    for (int round = Integer.getInteger("rounds", 1000); round > 0; round--) {
      String site = randomProperties(random);
      String file = randomProperties(random);

      assertThat(byWeft(site, file)).as("%s%n%s", site, file).isEqualTo(byHadoop(site, file));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"16", " 016\n", "+16", "0x10", "-0X1f"})
  void soDoWholeNumbers(String text) {
    assertThat(properties(text).integer("a", -100, 0)).isEqualTo(hadoop(text).getInt("a", 0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.5", ".5f", "5.F", "5e-1d"})
  void soDoFractions(String text) {
    Setting number = HadoopProperties.decimal(properties(text).find("a").orElseThrow());

    assertThat((float) number.number(0, 100)).isEqualTo(hadoop(text).getFloat("a", 0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", " FALSE ", "yes", "off", "1", " "})
  void soDoFlags(String text) {
    for (boolean fallback : List.of(true, false)) {
      assertThat(properties(text).flag("a", fallback))
          .isEqualTo(hadoop(text).getBoolean("a", fallback));
    }
  }

  @Test
  void whatIsIgnoredGetsAWarningAndTheSitesOtherPropertiesStayOut() {
    QueueConfig config =
        parse(
            "<property name='@a' value='40' final='true'/><property name='password' value='hunter2' final='TRUE'/>",
            "<property name='@a' value='90'/>\n<property name='@b' value='${user.name}'/>");

    assertThat(config.warnings())
        .containsExactly(
            "queues.xml, line 1: "
                + PREFIX
                + "a: this is ignored, since it is final in site.xml, line 1",
            "queues.xml, line 2: "
                + PREFIX
                + "b: ${user.name} stays as written, since no property of these files has that name");
    assertThat(config.toString()).doesNotContain("hunter2");
  }

  @Test
  void anIncludeAndVariablesThatSwellAreRefused() {
    assertThatThrownBy(() -> parse("", "<xi:include href='other.xml'/>"))
        .hasMessageContaining("reads no other file");
    String swelling =
        "<property name='big' value='%s'/><property name='@a' value='%s'/>"
            .formatted("x".repeat(500_000), "${big}".repeat(10));
    assertThatThrownBy(() -> parse("", swelling)).hasMessageContaining("stand for more than 4 MiB");
  }

  private static String randomProperties(Random random) {
    return Stream.generate(() -> randomProperty(random))
        .limit(random.nextInt(5))
        .collect(Collectors.joining());
  }

  private static String randomProperty(Random random) {
    StringBuilder attributes = new StringBuilder();
    StringBuilder elements = new StringBuilder();
    for (String part : List.of("name", "value", "final")) {
      List<String> texts =
          switch (part) {
            case "name" -> NAMES;
            case "value" -> VALUES;
            default -> List.of("true", "false", "TRUE", " true", "");
          };
      if (random.nextInt(3) == 0) {
        attributes.append(" %s='%s'".formatted(part, texts.get(random.nextInt(texts.size()))));
      }
      if (random.nextInt(3) > 0) {
        elements.append("<%s>%s</%1$s>".formatted(part, texts.get(random.nextInt(texts.size()))));
      }
    }
    return "<property" + attributes + ">" + elements + "</property>";
  }

  /** The scheduler's properties, or nothing if the files are refused. */
  private static Optional<Map<String, String>> byWeft(String site, String file) {
    try {
      QueueConfig config = parse(site, file);
      Map<String, String> values = new TreeMap<>();
      Stream.concat(config.site().stream(), HadoopProperties.in(config.root()).stream())
          .filter(property -> property.name().startsWith(PREFIX))
          .forEach(property -> values.put(property.name(), property.text()));
      return Optional.of(values);
    } catch (Refusal refused) {
      return Optional.empty();
    }
  }

  private static Optional<Map<String, String>> byHadoop(String site, String file) {
    Configuration hadoop = new Configuration(false);
    Stream.of(site, file)
        .forEach(body -> hadoop.addResource(new ByteArrayInputStream(xml(body).getBytes(UTF_8))));
    try {
      Map<String, String> values = new TreeMap<>();
      Stream.of("a", "b", "c")
          .map(PREFIX::concat)
          .filter(name -> hadoop.get(name) != null)
          .forEach(name -> values.put(name, hadoop.get(name)));
      return Optional.of(values);
    } catch (IllegalStateException tooDeep) {
      return Optional.empty();
    }
  }

  private static QueueConfig parse(String site, String file) {
    return new QueueText("queues.xml", xml(file), "site.xml", xml(site)).parse();
  }

  private static String xml(String body) {
    return "<configuration supports_final='true'>" + body.replace("@", PREFIX) + "</configuration>";
  }

  private static HadoopProperties properties(String value) {
    return new HadoopProperties(List.of(new Setting("file", 1, "a", value, List.of())));
  }

  private static Configuration hadoop(String value) {
    Configuration hadoop = new Configuration(false);
    hadoop.set("a", value);
    return hadoop;
  }
}
