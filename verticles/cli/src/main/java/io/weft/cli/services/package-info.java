@NullMarked
package io.weft.cli.services;

import org.jspecify.annotations.NullMarked;
