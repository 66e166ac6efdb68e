@NullMarked
package io.weft.cli.apps;

import org.jspecify.annotations.NullMarked;
