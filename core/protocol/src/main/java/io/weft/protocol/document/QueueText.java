package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.Setting;
import io.weft.protocol.Codec;
import io.weft.protocol.QueueConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A queue file as its author wrote it, and the {@code yarn-site.xml} that goes with it. This is
 * also the body of the request that applies one.
 *
 * @param file its name, for messages
 */
public record QueueText(
    String file, String text, @Nullable String siteFile, @Nullable String site) {
  private static final String SITE = "yarn-site.xml";
  private static final int MAX_WARNINGS = 100;

  /** The rest of that file is about other things, and may hold secrets. */
  private static final List<String> SCHEDULERS_PROPERTIES =
      List.of(
          "yarn.scheduler.",
          "yarn.acl.enable",
          "yarn.cluster.max-application-priority",
          "yarn.resource-types.",
          "yarn.node-labels.enabled",
          "yarn.resourcemanager.scheduler.monitor.enable",
          "yarn.resourcemanager.monitor.capacity.preemption.");

  public QueueText {
    requireNonNull(file);
    requireNonNull(text);
  }

  /** With no {@code site}, an XML file takes the one beside it, as in Hadoop. */
  public static QueueText read(Path file, @Nullable Path site) {
    String text = textOf(file);
    Path beside = file.resolveSibling(SITE);
    Path chosen =
        site == null && XmlTree.isXml(text) && Files.isRegularFile(beside) ? beside : site;
    return new QueueText(
        file.toString(),
        text,
        chosen == null ? null : chosen.toString(),
        chosen == null ? null : textOf(chosen));
  }

  /** Reads one from JSON. */
  public static QueueText ofRequest(byte[] body) {
    try {
      return Codec.decode(body, QueueText.class);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid(
          "the body is JSON with a 'file' name and its 'text', and perhaps a 'siteFile' and its text as 'site'");
    }
  }

  public QueueConfig parse() {
    return parse(QueueConfig.DEFAULT_SCHEDULER);
  }

  /** {@code scheduler} is the plugin for a YAML file that names none. */
  public QueueConfig parse(String scheduler) {
    HadoopConfiguration hadoop = new HadoopConfiguration();
    int siteNumber = site == null ? 0 : hadoop.add(siteRoot(site));
    XmlElement xml = XmlTree.isXml(text) ? XmlTree.parse(file, text) : null;
    // A capacity file is loaded on top of the site's, so each may use the other's properties.
    int fileNumber = xml != null && isConfiguration(xml) ? hadoop.add(xml) : 0;
    List<Setting> properties = hadoop.valuesFrom(siteNumber, QueueText::isSchedulers);
    if (xml != null) {
      Setting root = fileNumber == 0 ? xml.toSetting() : resolved(xml, hadoop, fileNumber);
      return new QueueConfig(null, root, properties, warningsOf(hadoop));
    }
    Setting whole = parseYaml(file, text);
    if (whole.children().isEmpty() && whole.text().isBlank()) {
      throw whole.refusal("the file is empty; for no queues, write 'scheduler: fair'");
    }
    List<Setting> rest = whole.entries().stream().filter(entry -> !entry.is("scheduler")).toList();
    return new QueueConfig(
        whole.find("scheduler").orElse(QueueConfig.empty(file, 1, scheduler).scheduler()),
        new Setting(file, whole.line(), "", "", rest),
        properties,
        warningsOf(hadoop));
  }

  /** Reads JSON too. */
  public static Setting parseYaml(String source, String text) {
    return setting("", Documents.parse(source, text.getBytes(UTF_8)));
  }

  private static String textOf(Path file) {
    return XmlTree.decode(file.toString(), Documents.bytesOf(file));
  }

  private XmlElement siteRoot(String siteText) {
    XmlElement root = XmlTree.parse(requireNonNullElse(siteFile, SITE), siteText);
    if (!isConfiguration(root)) {
      throw root.as(root.name()).refusal("a " + SITE + " begins with <configuration>");
    }
    return root;
  }

  private static boolean isConfiguration(XmlElement root) {
    return root.as(root.localName()).is("configuration");
  }

  private static boolean isSchedulers(String property) {
    return SCHEDULERS_PROPERTIES.stream().anyMatch(property::startsWith);
  }

  /** A file in which each property stands once, with the value that Hadoop would give it. */
  private static Setting resolved(XmlElement root, HadoopConfiguration hadoop, int number) {
    List<Setting> properties = new ArrayList<>(hadoop.valuesFrom(number, QueueText::isSchedulers));
    properties.addAll(hadoop.leftoversOf(number, QueueText::isSchedulers));
    properties.sort(Comparator.comparingInt(Setting::line));
    return new Setting(
        root.source(),
        root.line(),
        root.localName(),
        "",
        properties.stream().map(HadoopProperties::element).toList());
  }

  private static List<String> warningsOf(HadoopConfiguration hadoop) {
    return hadoop.warnings().stream()
        .filter(warning -> warning.name().isEmpty() || isSchedulers(warning.name()))
        .limit(MAX_WARNINGS)
        .map(warning -> warning.describe(warning.text()))
        .toList();
  }

  private static Setting setting(String name, Value value) {
    String text = value.isText() ? value.text() : "";
    if (Stream.of(name, text)
        .anyMatch(each -> XmlTree.TYPOGRAPHIC_QUOTE.matcher(each).lookingAt())) {
      throw value.refusal(XmlTree.RETYPE_QUOTES);
    }
    List<Setting> children = new ArrayList<>();
    if (value.isList()) {
      value.items().forEach(item -> children.add(setting("", item)));
    } else if (!value.isText()) {
      value.entries().forEach((key, entry) -> children.add(setting(key.strip(), entry)));
    }
    return new Setting(value.place().source(), value.line(), name, text, children);
  }
}
