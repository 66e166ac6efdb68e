package io.weft.nm.images;

import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Why an image cannot be had, in plain words, and whether another try could succeed. */
public final class PullFailure extends IOException {
  private static final long serialVersionUID = 1;

  private static final int MAX_DETAIL_CHARACTERS = 300;
  private static final Pattern SKOPEO_LOG = Pattern.compile("level=fatal msg=\"(.*)\"");

  private static final Pattern SKOPEO_WAIT =
      Pattern.compile("Too many requests to (\\S+): sleeping");
  private static final String RATE_LIMIT = "the registry's rate limit is reached";

  /** Names, URLs and paths are the user's words, and must not be mistaken for a cause. */
  private static final Pattern NAMES =
      Pattern.compile("\\S*[/@]\\S*(?<!i/o|username/password:?)(?=\\s|$)");

  public enum Kind {
    /** No node can pull the image until a user changes something. */
    REFUSED,
    /** A later try may succeed. */
    TRANSIENT,
    /** The image is not built for this node's platform. */
    OTHER_PLATFORM,
    /** The image does not suit this node, and may suit another. */
    UNSUITABLE,
    /** Something is wrong with this node. */
    NODE_FAULT
  }

  private record Symptom(Pattern words, Kind kind, String cause) {
    Symptom(String words, Kind kind, String cause) {
      this(Pattern.compile(words, Pattern.CASE_INSENSITIVE), kind, cause);
    }
  }

  /** The tools exit with 1 whatever is wrong, so their messages tell. The first match counts. */
  private static final List<Symptom> SYMPTOMS =
      List.of(
          new Symptom(
              "no space left on device|disk quota exceeded",
              Kind.NODE_FAULT,
              "its node's disk is full"),
          new Symptom(
              "^(bwrap|setpriv): |loading trust policy|loading registries",
              Kind.NODE_FAULT,
              "its node is not set up to pull images"),
          new Symptom(
              "digest did not match|does not match (provided|selected|expected)|(digest|diffid|size) mismatch",
              Kind.REFUSED,
              "its content does not match its digest"),
          new Symptom(
              "no image found in (manifest list|image index)",
              Kind.OTHER_PLATFORM,
              "it is not built for its node's platform, " + Manifest.PLATFORM),
          new Symptom(
              "toomanyrequests|too many requests|" + status("429"), Kind.TRANSIENT, RATE_LIMIT),
          new Symptom(
              "unauthorized|authentication required|invalid username|denied:|access to the resource is denied|"
                  + status("40[13]"),
              Kind.REFUSED,
              "the registry refuses access; check the image's name, user and password"),
          new Symptom(
              "(manifest|name|blob) unknown|not known to registry|: not found|" + status("404"),
              Kind.REFUSED,
              "the registry has no such image"),
          new Symptom(
              "x509: |HTTP response to HTTPS client",
              Kind.UNSUITABLE,
              "the registry has no TLS certificate that its node trusts"),
          new Symptom(status("5\\d\\d|408"), Kind.TRANSIENT, "the registry is out of order"),
          new Symptom(
              "dial tcp|proxyconnect|socks connect|pinging container registry|timeout",
              Kind.TRANSIENT,
              "the registry cannot be reached"),
          new Symptom(
              "\\bEOF\\b|connection reset|broken pipe|server closed|stream error|GOAWAY",
              Kind.TRANSIENT,
              "the transfer broke off"));

  private final Kind kind;

  PullFailure(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }

  /** A stall is a rate limit if skopeo's log shows a request that it has yet to send again. */
  PullFailure explainedBy(String log) {
    boolean waiting =
        kind == Kind.TRANSIENT
            && SKOPEO_WAIT
                .matcher(log)
                .results()
                .anyMatch(wait -> log.indexOf(wait.group(1), wait.end()) < 0);
    return waiting
        ? new PullFailure(kind, RATE_LIMIT + " (it asks for a longer wait than a try may take)")
        : this;
  }

  /**
   * Explains a tool's messages. The other arguments count if they show no known symptom. A step
   * that is {@code REFUSED} by default reads only local files, so no later try can help it.
   */
  static PullFailure of(String errors, Kind kind, String otherwise) {
    String last =
        errors
            .strip()
            .lines()
            .filter(line -> !line.contains(" level=debug "))
            .reduce("", (earlier, later) -> later);
    Matcher logged = SKOPEO_LOG.matcher(last);
    // Any user may read the message, and a redirect's query is often a signed ticket.
    String detail =
        (logged.find() ? logged.group(1).replace("\\n", " ").replace("\\", "") : last)
            .replaceAll("\\?[^\\s\"]+|⨯", "")
            // Skopeo begins like this whatever has gone wrong, and a sound name is not to blame.
            .replaceFirst("^(Error parsing image name|initializing source) \\S+ ", "")
            .replaceAll("[\\s\\p{Cc}]+", " ")
            .strip();
    String shown = " (" + StringUtils.abbreviateMiddle(detail, "...", MAX_DETAIL_CHARACTERS) + ")";
    // The mirrors' errors come first, in brackets. Only the registry itself has the last word.
    String own =
        detail.contains("(Mirrors also failed: ")
            ? StringUtils.substringAfterLast(detail, "]): ")
            : detail;
    String words = NAMES.matcher(StringUtils.left(own, 10 * MAX_DETAIL_CHARACTERS)).replaceAll("");
    return SYMPTOMS.stream()
        .filter(symptom -> kind != Kind.REFUSED || symptom.kind() != Kind.TRANSIENT)
        .filter(symptom -> symptom.words().matcher(words).find())
        .findFirst()
        .map(symptom -> new PullFailure(symptom.kind(), symptom.cause() + shown))
        .orElseGet(() -> new PullFailure(kind, otherwise + shown));
  }

  private static String status(String codes) {
    return "(status|code|registry|HTTP):? (" + codes + ")\\b";
  }
}
