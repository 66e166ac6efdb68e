package io.weft.engine.state;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.CustomMaster;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.NodeAbilities;
import io.weft.protocol.NodeProfile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a container demands of its node, apart from room.
 *
 * @param labels the labels that the node must have
 * @param featureLevel the lowest feature level that the node may have
 * @param minJava the node must list this version of Java or a later one, unless it is 0
 * @param image whether the node must run images
 * @param user whose work the node must take; null if the container runs only Weft's own code
 * @param unsuitable the nodes whose platform the image is known to lack
 */
public record NodeNeeds(
    List<String> labels,
    int featureLevel,
    int minJava,
    boolean image,
    @Nullable String user,
    Set<String> unsuitable) {
  private static final int MAX_LACKS = 3;
  private static final int MAX_NAMED = 5;

  public static NodeNeeds labelled(List<String> labels) {
    return new NodeNeeds(labels, FeatureLevel.FIRST, 0, false, null, Set.of());
  }

  /** The needs of a user's launch, at the lowest feature level. */
  public static NodeNeeds of(String user, Launch launch, List<String> labels) {
    return new NodeNeeds(
        labels, FeatureLevel.FIRST, launch.minJava(), launch.image() != null, user, Set.of());
  }

  public static NodeNeeds of(App app, ServiceSpec service) {
    return of(app.user(), service.launch(), service.placement().labels())
        .atLevel(app.featureLevel());
  }

  /**
   * An ask without a launch may get a verticle of the master's jars, and so needs what that does.
   */
  public static NodeNeeds of(App app, Ask ask) {
    Launch launch = ask.launch() == null ? launchOfMaster(app) : ask.launch();
    return new NodeNeeds(
        ask.placement().labels(),
        app.featureLevel(),
        launch == null ? 0 : launch.minJava(),
        launch != null && launch.image() != null,
        app.isProxy() ? null : app.user(),
        unsuitableFor(app, launch, ask.firstTask()));
  }

  /** The needs of a container whose app has not ended. */
  public static NodeNeeds of(ClusterState state, Container container) {
    App app = state.app(container.app());
    return state.askOf(container).map(ask -> of(app, ask)).orElseGet(() -> ofMaster(app));
  }

  public static NodeNeeds ofMaster(App app) {
    Launch launch = launchOfMaster(app);
    return launch == null
        ? labelled(List.of()).atLevel(app.featureLevel())
        : new NodeNeeds(
            List.of(),
            app.featureLevel(),
            launch.minJava(),
            launch.image() != null,
            app.user(),
            unsuitableFor(app, launch, null));
  }

  public NodeNeeds atLevel(int level) {
    return new NodeNeeds(labels, level, minJava, image, user, unsuitable);
  }

  public NodeNeeds forUser(String other) {
    return new NodeNeeds(labels, featureLevel, minJava, image, other, unsuitable);
  }

  /** These needs, but for those that {@link NodeAbilities} decide. */
  public NodeNeeds withoutAbilities() {
    return new NodeNeeds(labels, featureLevel, minJava, false, null, unsuitable);
  }

  public boolean areMetBy(NodeProfile node) {
    return node.version().featureLevel() >= featureLevel
        && node.newestJava() >= minJava
        && areMetBy(node.abilities())
        && !unsuitable.contains(node.id())
        && (labels.isEmpty() || node.labels().containsAll(labels));
  }

  public boolean areMetBy(NodeAbilities node) {
    return (!image || node.noImages() == null) && (user == null || node.takesWorkOf(user));
  }

  /** What a node lacks, worded to follow its name. Empty if its abilities will do. */
  public Optional<String> lackOf(NodeAbilities node) {
    if (user != null && !node.takesWorkOf(user)) {
      return Optional.of(
          "takes only the work of %s, for lack of a sandbox (%s)"
              .formatted(node.onlyUser(), node.noSandbox()));
    }
    return areMetBy(node)
        ? Optional.empty()
        : Optional.of("runs no images (" + node.noImages() + ")");
  }

  /** Says which of the nodes lack an ability, and why. The text is empty if none does. */
  public String lacksOf(Stream<NodeProfile> nodes) {
    Map<String, List<String>> byLack = new TreeMap<>();
    nodes.forEach(
        node ->
            lackOf(node.abilities())
                .ifPresent(
                    lack ->
                        byLack.computeIfAbsent(lack, first -> new ArrayList<>()).add(node.id())));
    return byLack.entrySet().stream()
        .limit(MAX_LACKS)
        .map(each -> subject(each.getValue()) + " " + each.getKey())
        .collect(
            Collectors.joining(
                "; ", "", byLack.size() > MAX_LACKS ? "; 'weft nodes' shows the others" : ""));
  }

  private static String subject(List<String> nodes) {
    String named = nodes.stream().sorted().limit(MAX_NAMED).collect(Collectors.joining(", "));
    return (nodes.size() > 1 ? "each of " : "")
        + named
        + (nodes.size() > MAX_NAMED ? " and " + (nodes.size() - MAX_NAMED) + " more" : "");
  }

  private static @Nullable Launch launchOfMaster(App app) {
    CustomMaster master = app.spec().master();
    return master == null ? null : master.launch();
  }

  private static Set<String> unsuitableFor(App app, @Nullable Launch launch, @Nullable Task task) {
    return app.unsuitableNodes().of(launch == null ? null : launch.image(), task);
  }
}
