// Uses the dashboard in Chromium, for TestDashboardInChromium.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';

const [playwright, executablePath, server, userKey, screenshots] = process.argv.slice(2);
const { chromium } = await import(playwright);
const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
const desktop = { width: 1180, height: 820 }, phone = { width: 375, height: 760 };
const page = await browser.newPage({ viewport: desktop, reducedMotion: 'reduce' });
page.setDefaultTimeout(60_000);

const faults = [];
page.on('pageerror', error => faults.push(error.stack));
page.on('dialog', dialog => faults.push(`a script ran: ${dialog.message()}`));
page.on('console', message => message.type() === 'error' && !message.text().includes('401') && faults.push(message.text()));
page.on('request', request => /^(file:|blob:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(`it fetched ${request.url()}`));

const belay = (...args) => execFileSync('belay', args, { encoding: 'utf8', stdio: 'pipe', env: { ...process.env, BROWSER: 'true' } });
const sees = (text, within = 'body') => page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();
const press = (name, within = 'body') => page.locator(within).getByRole('button', { name, exact: true }).click();
const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);

// look checks that a page fits a phone and that its controls have names.
async function look(name) {
  const shoot = async (form, colorScheme) => {
    if (!screenshots) return;
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${screenshots}/${name}-${form}-${colorScheme}.png` });
  };
  await page.setViewportSize(phone);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than a phone`);
  await shoot('phone', 'dark');
  await page.setViewportSize(desktop);
  await shoot('desktop', 'dark');
  await shoot('desktop', 'light');
  assert.doesNotMatch(await page.locator('body').ariaSnapshot(), /- (button|link|textbox|checkbox)\b(?! ")/, `${name} has a control with no name`);
}

// newRun uses only the keyboard.
async function newRun(prompt) {
  await page.keyboard.press('n');
  await page.keyboard.insertText(prompt);
  await page.keyboard.press('Tab');
  await page.keyboard.insertText('shop');
  await look('new');
  await page.keyboard.press('Control+Enter');
  await sees('Approval needed');
}

async function open(key, title) {
  await page.locator('dialog').waitFor({ state: 'detached' });
  await page.keyboard.press(key);
  await page.getByRole('heading', { name: title, exact: true }).waitFor();
}

async function signingIn() {
  assert.match((await page.goto(server)).headers()['content-security-policy'], /default-src 'none'/);
  await page.getByLabel('Key').fill('belay_wrong');
  await press('Sign in');
  await sees('unknown or revoked');
  await look('signin');
  const link = belay('dashboard').trim();
  await page.goto(`file://${process.env.BELAY_HOME}/server/open.html`);
  await sees('Upgrade the payment client');
  assert.equal(page.url(), `${server}/#/runs`);
  await page.goto(link);
  await sees('This link has been used');
  await page.reload();
  await sees('Upgrade the payment client');
}

async function markupStaysText() {
  const prompt = '<script>alert(0)</script><img src=x onerror=alert(0)>';
  await newRun(prompt);
  await sees('if (admin\\u{202e}) {}', '.question');
  await press('Allow once');
  await sees('<script>alert(2)</script>', '.changes');
  for (const text of [prompt, '<img src=x onerror=alert(3)>', '<b>bold</b>', '[link](javascript:alert(4))', '</pre><iframe>']) await sees(text, '.transcript');
  assert.equal(await page.locator('main :is(img, script, iframe, b, a[href^=javascript])').count(), 0);
  await open('1', 'Runs');
  await sees(prompt, '.rows');
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await press('Delete');
  await press('Delete', 'dialog');
  await sees('Upgrade the payment client');
  assert.equal(await page.getByText(prompt).count(), 0);
}

async function approving() {
  await newRun('Round totals to whole cents, and add a test');
  await press('Allow once');
  await sees('console.assert', '.question');
  await page.locator('.question .primary:enabled').waitFor();
  await look('approval');
  await page.getByLabel('Why not').fill('no tests today');
  await press('Deny');
  await sees('Denied: no tests today');
  await sees('+  return cents / 100;', '.changes');
  await page.getByRole('button', { name: 'Delete' }).waitFor();
  await look('run');
  const [download] = await Promise.all([page.waitForEvent('download'), press('Download patch')]);
  assert.equal(readFileSync(await download.path(), 'utf8'), belay('tasks', 'patch', 'last'));
}

async function chatting() {
  await open('2', 'Chats');
  await page.getByRole('link', { name: 'New chat' }).click();
  for (const [prompt, answer] of [['What is event sourcing?', 'harder migrations'], ['And in one word?', 'Auditability.']]) {
    await page.getByLabel('Message').fill(prompt);
    await page.keyboard.press('Control+Enter');
    await sees(answer);
  }
  await look('chat');
  await page.getByRole('link', { name: 'Runs', exact: true }).click();
}

async function workflow() {
  await sees('needs you');
  await look('runs');
  await page.getByRole('link', { name: /audit the checkout flow/ }).click();
  await press('Approve');
  await sees('2 of 3', '.board');
  await look('board');
  await page.locator('.step summary', { hasText: 'Map the checkout flow' }).click();
  await press('Transcript', '.step[open]');
  await sees('cart.js', 'dialog .call');
  await sees('Nothing found.', 'dialog');
  await look('step');
  await page.keyboard.press('Escape');
  await press('Cancel run');
  await press('Cancel run', 'dialog');
  await sees('cancelled', '.summary');
  assert.equal(await page.locator('.board .running').count(), 0);
}

async function costs() {
  await page.mouse.move(0, 0);
  await open('3', 'Cost');
  assert.equal(await page.locator('.bar').count(), 30);
  await page.locator('.bars').press('ArrowLeft');
  await sees('$3.60', '.readout'); // yesterday's 8 times $0.33 and $0.12
  assert.equal(await page.locator('.bar.chosen:nth-child(29)').count(), 1);
  await look('cost');
  const light = await background();
  await page.keyboard.press('t');
  assert.notEqual(await background(), light);
  await page.keyboard.press('t');
}

async function keys() {
  await open('4', 'Keys');
  await look('keys');
  await press('New key');
  await page.getByLabel('Name').fill('<i>spare</i>');
  await page.getByLabel('User').fill('guest');
  await press('Mint');
  const headers = { Authorization: `Bearer ${await page.locator('dialog pre').textContent()}` };
  await press('Close');
  await press('Caps <i>spare</i>');
  await page.getByLabel('US dollars a month').fill('7');
  await press('Save');
  await sees('of $7.00');
  assert.equal((await (await fetch(`${server}/v1/whoami`, { headers })).json()).key.caps.maxCost, 7);
  await press('Revoke <i>spare</i>');
  await press('Revoke', 'dialog');
  await sees('1 revoked');
  assert.equal((await fetch(`${server}/v1/whoami`, { headers })).status, 401);
  await press('Sign out');
  await sees('paste the key');
}

async function loginOfATerminal() {
  for (const [choice, shown, status] of [['Decline', 'Declined', 1], ['Approve', 'Approved', 0]]) {
    const login = spawn('belay', ['login', '--server', server, '--no-browser']), exit = once(login, 'exit');
    await page.goto(String(await once(login.stderr, 'data')).match(/http\S+/)[0]);
    if (status) {
      await page.getByLabel('Key').fill(userKey);
      await page.keyboard.press('Enter');
      await sees('Sign in this terminal?');
      await look('login');
    }
    await press(choice);
    await sees(shown);
    assert.equal((await exit)[0], status);
  }
  assert.match(belay('whoami'), /as ci, key from/);
  await page.getByRole('link', { name: 'Open the dashboard' }).click();
  await sees('No runs yet');
  assert.ok(!(await page.evaluate(() => JSON.stringify(localStorage))).includes(userKey));
}

try {
  for (const part of [signingIn, markupStaysText, approving, chatting, workflow, costs, keys, loginOfATerminal]) {
    await part();
    assert.deepEqual(faults, [], part.name);
  }
} catch (error) {
  console.log(faults, await page.locator('body').ariaSnapshot());
  throw error;
} finally {
  await browser.close();
}
