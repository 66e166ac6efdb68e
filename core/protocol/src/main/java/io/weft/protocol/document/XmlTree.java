package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.api.scheduler.Setting;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParser;
import javax.xml.parsers.SAXParserFactory;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.xml.sax.Attributes;
import org.xml.sax.InputSource;
import org.xml.sax.Locator;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/** Turns XML into a tree of elements. It reads nothing but the text that it is given. */
final class XmlTree extends DefaultHandler {
  static final Pattern TYPOGRAPHIC_QUOTE = Pattern.compile("[“”„‘’«»″]");
  static final String RETYPE_QUOTES =
      "this line has typographic quotes, as web pages make them; type plain ones, like \"";
  private static final Pattern DECLARED_ENCODING =
      Pattern.compile("\\s*<\\?xml[^>]*encoding\\s*=\\s*[\"']([A-Za-z][\\w.-]*)");
  private static final Pattern START = Pattern.compile("[\\s\\uFEFF]*+(?=<)");

  private record OpenElement(
      String name,
      int line,
      List<Setting> attributes,
      List<XmlElement> children,
      StringBuilder ownText,
      StringBuilder allText) {}

  private final Deque<OpenElement> open = new ArrayDeque<>();
  private final Map<String, Setting> instructions = new HashMap<>();
  private final String source;
  private final int skippedLines;
  private @Nullable Locator locator;
  private @Nullable XmlElement root;

  private XmlTree(String source, int skippedLines) {
    this.source = source;
    this.skippedLines = skippedLines;
  }

  static boolean isXml(String text) {
    return START.matcher(text).lookingAt();
  }

  /** Decodes a file as {@link TextFiles} does, unless it is XML that declares an older encoding. */
  static String decode(String source, byte[] bytes) {
    Matcher declared =
        DECLARED_ENCODING.matcher(new String(bytes, 0, Math.min(200, bytes.length), ISO_8859_1));
    return declared.lookingAt()
            && !declared.group(1).matches("(?i)utf.*")
            && Charset.isSupported(declared.group(1))
        ? new String(bytes, Charset.forName(declared.group(1)))
        : TextFiles.decode(source, bytes);
  }

  static XmlElement parse(String source, String text) {
    return requireNonNull(read(source, text).root);
  }

  /**
   * Returns the content of a processing instruction, if the text is XML and has one with this
   * target. Blank lines in front make the content's line numbers those of the whole file.
   */
  static Optional<String> instruction(String source, String text, String target) {
    return isXml(text) && text.contains("<?" + target)
        ? Optional.ofNullable(read(source, text).instructions.get(target))
            .map(found -> "\n".repeat(found.line() - 1) + found.text())
        : Optional.empty();
  }

  private static XmlTree read(String source, String text) {
    Documents.requireWithinLimit(source, text.length());
    // XML allows nothing before its declaration, and a pasted file often has a blank line there.
    Matcher start = START.matcher(text);
    int skipped = start.lookingAt() ? start.end() : 0;
    XmlTree tree =
        new XmlTree(
            source, (int) text.substring(0, skipped).chars().filter(each -> each == '\n').count());
    try {
      parser().parse(new InputSource(new StringReader(text.substring(skipped))), tree);
      return tree;
    } catch (SAXParseException e) {
      throw tree.explain(e, text);
    } catch (SAXException | IOException | ParserConfigurationException e) {
      throw tree.refusal(tree.line(), "not valid XML: " + IoErrors.describe(e));
    }
  }

  @Override
  public void setDocumentLocator(Locator position) {
    locator = position;
  }

  @Override
  public void startElement(String uri, String localName, String name, Attributes attributes) {
    if (open.size() >= Documents.MAX_DEPTH) {
      throw refusal(line(), "elements are nested more than " + Documents.MAX_DEPTH + " deep");
    }
    List<Setting> written = new ArrayList<>();
    for (int index = 0; index < attributes.getLength(); index++) {
      written.add(
          new Setting(
              source, line(), attributes.getQName(index), attributes.getValue(index), List.of()));
    }
    open.push(
        new OpenElement(
            name, line(), written, new ArrayList<>(), new StringBuilder(), new StringBuilder()));
  }

  @Override
  public void characters(char[] characters, int start, int length) {
    open.element().ownText().append(characters, start, length);
    open.element().allText().append(characters, start, length);
  }

  @Override
  public void endElement(String uri, String localName, String name) {
    OpenElement ended = open.pop();
    root =
        new XmlElement(
            source,
            ended.line(),
            name,
            ended.attributes(),
            ended.children(),
            ended.ownText().toString(),
            ended.allText().toString());
    if (!open.isEmpty()) {
      open.element().children().add(root);
      open.element().allText().append(root.allText());
    }
  }

  @Override
  public void processingInstruction(String target, String data) {
    int firstLine = line() - StringUtils.countMatches(data, '\n');
    instructions.put(target, new Setting(source, Math.max(1, firstLine), target, data, List.of()));
  }

  @Override
  public void skippedEntity(String name) {
    throw refusal(
        line(),
        "the entity &" + name + "; is outside this file, and is not read; write its text out");
  }

  private static SAXParser parser() throws SAXException, ParserConfigurationException {
    SAXParserFactory factory = SAXParserFactory.newDefaultInstance();
    factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
    factory.setFeature("http://xml.org/sax/features/external-general-entities", false);
    factory.setFeature("http://xml.org/sax/features/external-parameter-entities", false);
    factory.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
    SAXParser parser = factory.newSAXParser();
    parser.setProperty("jdk.xml.totalEntitySizeLimit", Integer.toString(Documents.MAX_BYTES));
    parser.setProperty("http://apache.org/xml/properties/locale", Locale.ROOT);
    return parser;
  }

  private Refusal explain(SAXParseException error, String text) {
    int line = skippedLines + Math.max(1, error.getLineNumber());
    String written = text.lines().skip(line - 1L).findFirst().orElse("");
    String problem = IoErrors.describe(error);
    OpenElement last = open.peek();
    if (TYPOGRAPHIC_QUOTE.matcher(written).find() && problem.matches("(?i).*(quote|attribute).*")) {
      return refusal(line, RETYPE_QUOTES);
    }
    if (last != null && problem.matches(".*(matching end-tag|must start and end).*")) {
      boolean otherCase =
          written
                  .toLowerCase(Locale.ROOT)
                  .contains("</" + last.name().toLowerCase(Locale.ROOT) + ">")
              && !written.contains("</" + last.name() + ">");
      return refusal(
          last.line(),
          otherCase
              ? "<%s> is closed in another letter case on line %d; write </%1$s>"
                  .formatted(last.name(), line)
              : "<%s> is never closed; end it with '/>', or add </%1$s>".formatted(last.name()));
    }
    return refusal(
        line,
        written.contains("\u00a0")
            ? "this line has a no-break space; type a plain one"
            : "not valid XML: " + problem);
  }

  private int line() {
    return skippedLines + (locator == null ? 1 : locator.getLineNumber());
  }

  private Refusal refusal(int line, String problem) {
    return new Place(source, line, "").refusal(problem);
  }
}
