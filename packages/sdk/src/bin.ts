#!/usr/bin/env node
import { main } from "../../cli/src/main";
import * as sdk from "./index";

void main(process.argv.slice(2), { sdk });
