package io.weft.it;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.core.domain.properties.HasModifiers.Predicates.modifier;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.weft.engine.apps.QueueAssignment;
import io.weft.journal.ThreadLoop;
import io.weft.protocol.Caller;
import io.weft.rm.Gateway;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.access.Token;
import io.weft.rm.blobs.IncomingBlob;
import io.weft.rm.service.ResourceManagerService;
import io.weft.sdk.internal.MasterFactory;
import java.time.Clock;
import java.time.Instant;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The directions in which modules may depend, and what the deciding code may not touch. */
class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.weft");

  /** By module's package, the modules that it may use. */
  private static final Map<String, String> MAY_USE =
      Map.ofEntries(
          entry("api", ""),
          entry("scheduler", "api"),
          entry("protocol", "api"),
          entry("sdk", "api protocol"),
          entry("examples", "api sdk"),
          entry("masters", "api sdk"),
          entry("container", "api protocol sdk"),
          entry("engine", "api protocol"),
          entry("journal", "api protocol engine"),
          entry("controller", "api protocol engine journal"),
          entry("agent", "api protocol sdk"),
          entry("simulator", "api protocol sdk engine journal controller agent"),
          entry("cluster", "api protocol"),
          entry("rm", "api protocol sdk engine journal controller cluster"),
          entry("proxy", "api protocol sdk container"),
          entry("nm", "api protocol sdk container agent cluster proxy"),
          entry("web", "api protocol sdk cluster rm"),
          entry("server", "api protocol sdk container engine journal cluster rm nm web"),
          entry("cli", "api protocol sdk engine.scenario cluster server"));

  @Test
  void modulesDependInOneDirection() {
    assertThat(PRODUCT.stream().map(type -> type.getPackageName().split("[.]", -1)[2]).distinct())
        .hasSameElementsAs(MAY_USE.keySet());
    MAY_USE.forEach(
        (module, others) ->
            classes()
                .that()
                .resideInAnyPackage(packages(module))
                .should()
                .onlyDependOnClassesThat(
                    resideOutsideOfPackages("io.weft..")
                        .or(resideInAnyPackage(packages(module + " " + others))))
                .check(PRODUCT));
  }

  private static String[] packages(String names) {
    return Stream.of(names.split(" ")).map(name -> "io.weft." + name + "..").toArray(String[]::new);
  }

  @Test
  void theHttpApiReachesTheResourceManagerOnlyThroughItsService() {
    noClasses()
        .that()
        .resideInAPackage("io.weft.web..")
        .should()
        .dependOnClassesThat(
            resideInAPackage("io.weft.rm..")
                .and(resideOutsideOfPackages(packages("rm.service rm.settings")))
                .and(not(belongToAnyOf(Gateway.class, Token.class, IncomingBlob.class))))
        .check(PRODUCT);
  }

  /** The queue's own rules are the plugin's, which is told whether an administrator asks. */
  @Test
  void onlyTheAccessPolicyAsksForACallersRole() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("engine controller rm web"))
        .and()
        .doNotBelongToAnyOf(AccessPolicy.class, ResourceManagerService.class, QueueAssignment.class)
        .should()
        .accessField(Caller.Role.class, "ADMIN")
        .check(PRODUCT);
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("io.weft.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void schedulerPluginsUseOnlyThePublicSpi() {
    noClasses()
        .that()
        .resideInAPackage("io.weft.scheduler..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..internal..")
        .check(PRODUCT);
  }

  @Test
  void mastersUseOnlyThePublicSdk() {
    noClasses()
        .that()
        .resideInAnyPackage("io.weft.masters..", "io.weft.examples..")
        .should()
        .dependOnClassesThat(resideInAPackage("..internal..").and(not(type(MasterFactory.class))))
        .check(PRODUCT);
  }

  @Test
  void thePublicApiShowsNoInternalType() {
    String[] open = {
      "io.weft.api", "io.weft.api.node", "io.weft.api.scheduler", "io.weft.sdk", "io.weft.simulator"
    };
    assertThat(
            PRODUCT.that(resideInAnyPackage(open).and(modifier(JavaModifier.PUBLIC))).stream()
                .flatMap(type -> type.getMembers().stream())
                .filter(modifier(JavaModifier.PUBLIC).or(modifier(JavaModifier.PROTECTED)))
                .filter(
                    member ->
                        member.getAllInvolvedRawTypes().stream()
                            .anyMatch(
                                resideInAPackage("io.weft..").and(resideOutsideOfPackages(open)))))
        .isEmpty();
  }

  @Test
  void theApiNeedsOnlyTheJdk() {
    classes()
        .that()
        .resideInAPackage("io.weft.api..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("io.weft.api..", "java..", "org.jspecify..")
        .check(PRODUCT);
  }

  @Test
  void theEngineHasNoInputBesidesItsCalls() {
    noClasses()
        .that()
        .resideInAPackage("io.weft.engine..")
        .should()
        // That map is sorted and starts no thread. It lets a worker read the index of blobs.
        .dependOnClassesThat(
            resideInAnyPackage(
                    "java.io..",
                    "java.nio..",
                    "java.net..",
                    "java.util.concurrent..",
                    "io.vertx..",
                    "org.slf4j..")
                .and(not(type(ConcurrentSkipListMap.class))))
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(
            System.class, Thread.class, Random.class, UUID.class, Instant.class, Clock.class)
        .check(PRODUCT);
  }

  @Test
  void whatTheSimulatorRunsReadsNoClockOfItsOwn() {
    noClasses()
        .that()
        .resideInAnyPackage(
            packages("journal controller agent protocol.transport masters simulator"))
        .and()
        .doNotBelongToAnyOf(ThreadLoop.class)
        .should()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(UUID.class, "randomUUID")
        .check(PRODUCT);
  }

  @Test
  void hazelcastAndRaftEachStayBehindOnePackage() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.weft.rm.hazelcast")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.hazelcast..")
        .check(PRODUCT);
    noClasses()
        .that()
        .resideOutsideOfPackage("io.weft.journal..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.microraft..")
        .check(PRODUCT);
  }
}
