package io.weft.yarn;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.weft.rm.Gateway;
import io.weft.rm.access.Token;
import org.junit.jupiter.api.Test;

/** The add-on is not on the class path of the project's ArchitectureTest, so its rules are here. */
class GatewayArchitectureTest {
  private static final JavaClasses GATEWAY =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.weft.yarn");

  @Test
  void itReachesTheResourceManagerOnlyThroughItsService() {
    noClasses()
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(
                    "io.weft.engine..", "io.weft.journal..", "io.weft.controller..", "io.weft.rm..")
                .and(not(resideInAnyPackage("io.weft.rm.service", "io.weft.rm.settings")))
                .and(not(belongToAnyOf(Gateway.class, Token.class))))
        .check(GATEWAY);
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("io.weft.(**)").should().beFreeOfCycles().check(GATEWAY);
  }
}
