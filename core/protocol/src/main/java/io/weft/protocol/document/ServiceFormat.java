package io.weft.protocol.document;

import static java.util.Objects.requireNonNull;

import io.weft.api.CustomMaster;
import io.weft.api.Durations;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.TaskSpec;
import io.weft.api.VerticleSpec;
import io.weft.api.internal.Keys;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Reads and writes one service of a spec, or its master. */
final class ServiceFormat {
  private static final String PER_NODE = "per-node";
  private static final List<String> SERVICE_KEYS =
      List.of(
          "instances",
          "autoscale",
          "canary",
          "ports",
          "expose",
          "uses",
          "volumes",
          "check",
          "java",
          "startTimeout",
          "stopGrace",
          "singleton",
          "atMostOne",
          "retries",
          "settle",
          "probation");
  private static final List<String> MASTER_KEYS =
      List.of(
          "image",
          "files",
          "env",
          "secrets",
          "nodeServices",
          "memory",
          "cpus",
          "cpuCap",
          "resources",
          "ports",
          "startTimeout",
          "java",
          "external");

  private ServiceFormat() {}

  static ServiceSpec read(String name, Value value, SpecFormat.LocalFiles local) {
    Section service = LaunchFormat.section(value, withVerticleKeys(SERVICE_KEYS));
    Serving serving = ServingFormat.read(value, service);
    Launch launch = launch(value, service, serving, local);
    boolean perNode =
        service
            .text("instances")
            .filter(text -> Keys.plain(text).equals(Keys.plain(PER_NODE)))
            .isPresent();
    ServiceSpec plain =
        value.check(
            () ->
                new ServiceSpec(
                    name,
                    launch,
                    perNode ? 0 : service.integer("instances", 0, ServiceSpec.MAX_INSTANCES, 1),
                    service.resources(VerticleSpec.DEFAULT_SIZE),
                    service.flag("singleton", serving.atMostOne()),
                    service.integer("retries", 0, TaskSpec.MAX_RETRIES, 0),
                    service.get("settle", Durations::parse).orElse(ServiceSpec.DEFAULT_SETTLE),
                    LaunchFormat.placement(service),
                    service
                        .get("probation", Durations::parse)
                        .orElse(ServiceSpec.DEFAULT_PROBATION),
                    service.find("instances").isEmpty(),
                    perNode,
                    List.of(),
                    0,
                    null));
    Value expose = service.at("expose");
    ServiceSpec exposed =
        expose.check(() -> plain.withExpose(ExposeFormat.read(expose, serving.ports())));
    ServiceSpec scaled =
        service
            .find("autoscale")
            .map(rules -> rules.check(() -> exposed.withAutoscale(AutoscaleFormat.read(rules))))
            .orElse(exposed);
    return service
        .at("canary")
        .check(() -> scaled.withCanary(service.integer("canary", 0, ServiceSpec.MAX_INSTANCES, 0)));
  }

  static CustomMaster readMaster(Value value, SpecFormat.LocalFiles local) {
    Section master = value.section(withVerticleKeys(MASTER_KEYS));
    master.require("jar");
    VertxOptionsFormat.requireOneInstance(master.at("deploymentOptions"));
    Serving serving = ServingFormat.read(value, master);
    if (!serving.fixedPorts().isEmpty()) {
      throw master.at("ports").refusal("only a service's ports can have fixed numbers");
    }
    Launch launch = launch(value, master, serving, local);
    return value.check(
        () ->
            new CustomMaster(
                launch,
                master.resources(VerticleSpec.DEFAULT_SIZE),
                master.flag("external", false)));
  }

  static Map<String, Object> write(CustomMaster master) {
    Map<String, Object> tree = write(master.launch(), master.resources(), Placement.ANYWHERE);
    tree.put("external", master.external());
    return tree;
  }

  static Map<String, Object> write(ServiceSpec service) {
    Map<String, Object> tree = write(service.launch(), service.resources(), service.placement());
    if (service.perNode()) {
      tree.put("instances", PER_NODE);
    } else if (!service.keepsInstances()) {
      tree.put("instances", service.instances());
    }
    Optional.ofNullable(service.autoscale())
        .ifPresent(rules -> tree.put("autoscale", AutoscaleFormat.write(rules)));
    if (service.canary() > 0) {
      tree.put("canary", service.canary());
    }
    if (!service.expose().isEmpty()) {
      tree.put("expose", service.expose().stream().map(ExposeFormat::write).toList());
    }
    ServingFormat.writeForService(service.serving(), tree);
    tree.put("singleton", service.singleton());
    tree.put("retries", service.retries());
    tree.put("settle", Durations.format(service.settle()));
    tree.put("probation", Durations.format(service.probation()));
    return tree;
  }

  private static Map<String, Object> write(Launch launch, Resources size, Placement placement) {
    Map<String, Object> tree = LaunchFormat.write(launch, size, placement);
    Optional.ofNullable(launch.verticle())
        .ifPresent(verticle -> VerticleFormat.write(verticle, launch.files(), tree));
    ServingFormat.writeShared(requireNonNull(launch.serving()), tree);
    return tree;
  }

  private static String[] withVerticleKeys(List<String> keys) {
    return Stream.concat(VerticleFormat.KEYS.stream(), keys.stream()).toArray(String[]::new);
  }

  private static Launch launch(
      Value value, Section service, Serving serving, SpecFormat.LocalFiles local) {
    Map<String, String> env = LaunchFormat.env(service, local);
    boolean cpuCap = service.flag("cpuCap", false);
    Predicate<String> has = key -> service.find(key).isPresent();
    if (Stream.of("command", "jar", "verticle", "image").noneMatch(has)) {
      throw value.refusal("give a 'jar', a 'command' or an 'image'");
    }
    if (has.test("image") && has.test("java")) {
      throw service
          .at("java")
          .refusal("this chooses among a node's JDKs, and an image brings its own");
    }
    Launch program =
        has.test("command") || Stream.of("jar", "verticle").noneMatch(has)
            ? command(value, service, local)
            : verticle(value, service, local);
    return value.check(
        () ->
            LaunchFormat.completed(
                program.withEnv(env).withCpuCap(cpuCap).withServing(serving), service, local));
  }

  private static Launch command(Value value, Section service, SpecFormat.LocalFiles local) {
    for (String key : VerticleFormat.KEYS) {
      if (service.find(key).isPresent()) {
        throw service
            .at(key)
            .refusal(
                "this key is for a verticle, but the service has "
                    + (service.find("command").isPresent() ? "a 'command'" : "no 'jar'"));
      }
    }
    List<FileRef> files = LaunchFormat.files(service.at("files"), local::describe);
    return value.check(() -> LaunchFormat.program(value, service, local).withFiles(files));
  }

  private static Launch verticle(Value value, Section service, SpecFormat.LocalFiles local) {
    Launch launch = VerticleFormat.read(value, service, local);
    return service.at("image").check(() -> launch.withImage(ImageFormat.readFrom(service, local)));
  }
}
