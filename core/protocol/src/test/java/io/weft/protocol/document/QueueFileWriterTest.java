package io.weft.protocol.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.Setting;
import io.weft.protocol.QueueConfig;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueueFileWriterTest {
  private static final String SITE =
      """
      <configuration>
        <property><name>yarn.scheduler.fair.preemption</name><value>true</value></property>
        <property><name>yarn.scheduler.odd</name><value>?&gt; &amp;</value></property>
        <property><name>password</name><value>hush</value></property>
      </configuration>
      """;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "scheduler: fifo",
        "queues: {a: {weight: 1.10, guarantee: 40%, on: no}, 010: {}, b: {submit: ['*', '@ops', ' ']}}",
        "{scheduler: capacity, placement: [{user: 'a: b'}, [x], '', 'null', '~', '#x', 'x #y', '- z']}",
        "a: \"two\\nlines \"\nb: 'café '\n'*': [true, 'False', 0x10, '1_000', '[', '&a', '!b', '%c', '|', '>', \"'\"]",
        "<allocations><queue name='a &amp; \"b\"' type='parent'><aclSubmitApps> </aclSubmitApps><queue name='c'/></queue></allocations>",
        "<allocations xmlns:x='y'><user name='u'>text<name>n</name><max>&lt;1&#13;</max></user></allocations>",
        "<configuration><property name='yarn.scheduler.capacity.root.acl' value=''/><property><name>yarn.scheduler.x</name><value> ${yarn.scheduler.odd}</value></property></configuration>"
      })
  void aWrittenFileParsesToTheSameTree(String text) {
    QueueConfig original =
        new QueueText("f", text, null, text.startsWith("<") ? SITE : null).parse();

    QueueText written = QueueFileWriter.write(original);

    assertThat(written.text()).doesNotContain("hush");
    assertThat(written.parse())
        .as(written.text())
        .usingRecursiveComparison()
        .ignoringFieldsMatchingRegexes(".*source", ".*line")
        .isEqualTo(original);
  }

  @Test
  void withoutAFileOnlyTheSchedulerIsNamed() {
    assertThat(QueueFileWriter.write(QueueConfig.empty("rm.yaml", 3, "capacity")).text())
        .isEqualTo("scheduler: capacity\n");
  }

  @Test
  void whatHadoopReadsAsAttributesIsWrittenAsAttributes() {
    String text =
        """
        <?xml version="1.0"?>
        <allocations>
          <queue name="a">
            <weight>2</weight>
            <queue name="b"/>
          </queue>
          <queuePlacementPolicy>
            <rule name="default" queue="a.b" create="false"/>
          </queuePlacementPolicy>
        </allocations>
        """;

    assertThat(QueueFileWriter.write(new QueueText("f", text, null, null).parse()).text())
        .isEqualTo(text);
  }

  /** Release 0.1.0 stored a configuration's elements as they were written. */
  @Test
  void anUnresolvedConfigurationKeepsTheValuesThatAreInForce() {
    Setting stored =
        XmlTree.parse(
                "f",
                """
                <configuration>
                  <property><name>yarn.scheduler.a</name><value>1</value><final>true</final></property>
                  <property><name>yarn.scheduler.a</name><value>2</value><description>d</description></property>
                  <property><name>yarn.scheduler.b</name><value></value></property>
                </configuration>
                """)
            .toSetting();

    QueueConfig again =
        QueueFileWriter.write(new QueueConfig(null, stored, List.of(), null)).parse();

    assertThat(HadoopProperties.in(again.root()))
        .extracting(Setting::text)
        .containsExactly("2", "");
  }

  @Test
  void aSiteFileCountsBeforeTheCarriedOneWhoseErrorsNameTheirLine() {
    String text =
        "<allocations>\n<?yarn-site\n<configuration>\n<property>\n</configuration>\n?></allocations>";

    assertThat(new QueueText("f", text, null, SITE).parse().site()).hasSize(2);
    assertThatThrownBy(new QueueText("f", text, null, null)::parse)
        .hasMessageContaining("f, line 4");
  }
}
