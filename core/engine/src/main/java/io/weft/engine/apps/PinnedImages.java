package io.weft.engine.apps;

import static java.util.Objects.requireNonNull;

import io.weft.api.CustomMaster;
import io.weft.api.Image;
import io.weft.api.ImageReference;
import io.weft.api.Launch;
import io.weft.api.Revision;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.Revisions;
import io.weft.protocol.Pin;
import io.weft.protocol.report.ImageReport;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Says which digests an app's images are pinned to. */
public final class PinnedImages {
  private static final int MAX_REPORTS = 1000;
  private static final int MAX_NOTES = 10;

  /** How much of a digest a note shows: {@code sha256:} and 12 digits. */
  private static final int SHORT_DIGEST = 19;

  private PinnedImages() {}

  /** During a rollout, the images of the version that is being replaced come too. */
  public static List<ImageReport> of(App app) {
    Revisions revisions = app.revisions();
    Stream<ImageReport> ofServices =
        Stream.of(revisions.current(), revisions.accepted())
            .filter(Objects::nonNull)
            .flatMap(
                revision ->
                    revision.spec().services().stream()
                        .flatMap(
                            each ->
                                report(
                                    app,
                                    revisions,
                                    each.name(),
                                    revision.versionOf(each),
                                    each.launch())));
    Stream<ImageReport> ofTasks =
        app.spec().tasks().stream()
            .flatMap(each -> report(app, revisions, each.name(), 1, each.launch()));
    return Stream.of(ofServices, ofTasks, ofOwnMaster(app))
        .flatMap(reports -> reports)
        .distinct()
        .limit(MAX_REPORTS)
        .toList();
  }

  /** Whether a launch names its image by a tag, which may move. */
  static boolean hasTag(Launch launch) {
    ImageReference reference = launch.image() == null ? null : launch.image().reference();
    return reference != null && reference.digest() == null;
  }

  /** Warns of the tags that a change leaves pinned, since their user may have just pushed one. */
  static List<String> notesOnKept(App app, Revisions after) {
    Revision wanted = after.current();
    return wanted.spec().services().stream()
        .filter(service -> hasTag(service.launch()))
        .flatMap(each -> report(app, after, each.name(), wanted.versionOf(each), each.launch()))
        .filter(image -> image.digest() != null)
        .limit(MAX_NOTES)
        .map(
            image ->
                "%s keeps %s at %s; if that tag has moved, run 'weft restart %s %1$s --pull'"
                    .formatted(image.task(), image.name(), shortDigest(image), app.id()))
        .toList();
  }

  /** The line for a service whose instances are replaced although its spec stays the same. */
  static String describeRestart(String service, Revisions before, Revisions after) {
    String line = "services." + service + ": restarted";
    int origin = originOfCurrent(after, service);
    if (origin == originOfCurrent(before, service)) {
      return line;
    }
    return line
        + (origin > before.lastVersion()
            ? ", with its tag resolved anew"
            : ", with the image of version " + origin);
  }

  private static int originOfCurrent(Revisions revisions, String service) {
    return revisions.originOf(
        service, requireNonNull(revisions.current().serviceVersions().get(service)));
  }

  /** Warns that a rerun may run other bytes than the job that it repeats. */
  static List<String> notesOnRerun(App ended) {
    return of(ended).stream()
        .filter(image -> image.digest() != null && !image.name().endsWith(image.digest()))
        .map(
            image ->
                "the tag of %s is resolved anew; %s ran %s"
                    .formatted(image.name(), ended.id(), shortDigest(image)))
        .distinct()
        .limit(MAX_NOTES)
        .toList();
  }

  private static String shortDigest(ImageReport image) {
    return StringUtils.left(image.digest(), SHORT_DIGEST);
  }

  private static Stream<ImageReport> ofOwnMaster(App app) {
    CustomMaster master = app.spec().master();
    if (master == null) {
      return Stream.of();
    }
    Revisions revisions = app.revisions();
    return Stream.concat(
        report(app, revisions, "master", 1, master.launch()),
        app.asks().all().stream()
            .map(Asks.Progress::ask)
            .flatMap(
                ask ->
                    report(
                        app,
                        revisions,
                        ask.firstTask().name(),
                        ask.firstTask().version(),
                        ask.launch())));
  }

  private static Stream<ImageReport> report(
      App app, Revisions revisions, String task, int version, @Nullable Launch launch) {
    Image image = launch == null ? null : launch.image();
    if (image == null) {
      return Stream.of();
    }
    ImageReference reference = image.reference();
    String digest =
        reference == null
            ? null
            : app.pins()
                .find(revisions.originOf(task, version), Pin.sourceOf(reference))
                .map(pin -> "sha256:" + pin.sha256())
                .orElse(reference.digest());
    return Stream.of(new ImageReport(task, version, image.name(), digest));
  }
}
